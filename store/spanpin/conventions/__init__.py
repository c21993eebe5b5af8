"""Dialects: what the attributes of one span say. Each dialect is a table of aliases."""
