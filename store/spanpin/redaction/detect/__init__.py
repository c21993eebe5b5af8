"""Find personal values in one text: by key, by pattern, or as a name or an address."""
