"""Run cases against an agent or a model."""
