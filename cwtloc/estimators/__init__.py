"""Estimators: each learns from a survey to score places for scans. `protocol.py` is all that they share."""
