"""Run cases against an agent or a model, and report the results."""
