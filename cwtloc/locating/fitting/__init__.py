"""The one `fit()`: hold scans out, fit estimators, fuse them, calibrate, and export."""
