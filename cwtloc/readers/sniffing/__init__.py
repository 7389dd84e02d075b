"""Proposing a plan for a table. Every guess about its cells is made here."""
