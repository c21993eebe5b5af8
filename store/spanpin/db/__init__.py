"""The DuckDB store of loaded runs: its schema, and listing and looking up runs."""
