"""Screens for pinning a run as a case: the form, the redaction preview and the result."""
