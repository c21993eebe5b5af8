"""Load exports into the store, with worker processes that do the parsing."""
