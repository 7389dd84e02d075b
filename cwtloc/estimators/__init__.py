"""Estimators learn from a survey to score places for scans. This holds their protocol and the matcher."""
