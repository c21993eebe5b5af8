"""Screens for looking after the suite of cases."""
