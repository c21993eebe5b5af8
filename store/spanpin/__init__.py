"""Everything of spanpin that needs no terminal."""
