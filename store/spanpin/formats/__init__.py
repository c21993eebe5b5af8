"""Containers: bytes in, raw spans out."""
