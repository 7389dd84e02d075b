"""Reading a table by its plan."""
