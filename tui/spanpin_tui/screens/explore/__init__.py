"""Screens for finding a run and seeing what happened in it."""
