"""Each file format, as a table of text cells or, where it leaves nothing open, as a survey."""
