"""Read a span's kind, usage and messages from its attributes, in whichever dialect."""
