"""DuckDB: the store of loaded runs, and the questions it answers."""
