"""What the spans of one trace mean together."""
