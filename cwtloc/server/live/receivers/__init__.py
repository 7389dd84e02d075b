"""Locating devices that cannot scan, from what fixed receivers hear of them."""
