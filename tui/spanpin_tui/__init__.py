"""Everything of spanpin that a terminal shows."""
