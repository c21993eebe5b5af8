"""Rerun an agent against recorded model answers and tool results."""
