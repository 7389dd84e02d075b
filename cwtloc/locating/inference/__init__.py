"""The decoder, the model file and `Locator`."""
