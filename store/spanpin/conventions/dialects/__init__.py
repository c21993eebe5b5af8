"""One module for each attribute dialect, written as a table of aliases."""
