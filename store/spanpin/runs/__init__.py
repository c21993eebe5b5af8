"""Build a run from the spans of a trace: tree, calls, retries, usage, status and transcript."""
