"""Scores and intervals, all from one table of predictions. No torch."""
