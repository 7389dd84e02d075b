"""Fitting any method with one validation set, on which it stops early, chooses its fusion and is calibrated."""
