"""Scans and surveys, their places, and the ways to split them."""
