"""Reasons to look at a conversation, worked out offline from what was said and done."""
