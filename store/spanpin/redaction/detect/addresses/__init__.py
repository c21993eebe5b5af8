"""Find postal addresses in free text."""
