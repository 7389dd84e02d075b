"""Keeping a survey current as access points come, go and move. docs/upkeep.md explains it."""
