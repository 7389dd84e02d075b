"""Scores, intervals and the run record, all from one table of predictions. No torch."""
