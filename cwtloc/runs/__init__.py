"""Runs: doing one, its record on disk, its identity, and arranging many for comparison."""
