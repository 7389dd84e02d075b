"""Commands: parsing arguments and printing."""
