"""From a survey to a model file, and from a model file to answers. It needs only NumPy and onnxruntime."""
