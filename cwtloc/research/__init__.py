"""One run from its config to its record; sweeps and searches; and comparing runs."""
