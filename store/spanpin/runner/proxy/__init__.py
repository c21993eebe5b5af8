"""Stand between an agent and its model. `run` and `replay` both use this."""
