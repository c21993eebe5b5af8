"""Find people's names in free text."""
