"""Comparing finished runs: pooling, naming, intervals and verdicts. Nothing here changes a run."""
