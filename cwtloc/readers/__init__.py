"""Files as surveys: `formats` gives a file's cells, `sniffing` makes a plan for them, and `reading` follows it."""
