"""Scores, all from one table of predictions."""
