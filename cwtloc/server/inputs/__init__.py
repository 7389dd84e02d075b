"""How scans and files come in."""
