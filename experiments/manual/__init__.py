"""What the manual generates. Its pages call these between cog's markers, and `make docs-update` runs them."""
