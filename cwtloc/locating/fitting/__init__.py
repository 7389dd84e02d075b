"""From a survey to a model file: cross-validate, calibrate, fit and export."""
