"""The decoder, the model file, `Locator` and smoothing over time. Nothing here imports torch."""
