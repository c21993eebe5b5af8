"""Grade a recording against a case's expectations."""
