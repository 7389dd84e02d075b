"""Recordings, edits, plans, and fitting the models that follow from them."""
