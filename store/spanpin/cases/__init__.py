"""The case file: its format, what it records of a run, and the suite on disk."""
