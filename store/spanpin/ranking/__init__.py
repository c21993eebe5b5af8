"""Rank conversations by how likely they went wrong, offline and with no model."""
