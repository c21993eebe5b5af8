"""Review a case's redaction, and refuse to write one that would leak."""
