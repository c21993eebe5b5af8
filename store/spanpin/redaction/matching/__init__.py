"""Find a detected value again in its other spellings, and skip values that are allowed."""
