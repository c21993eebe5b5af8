"""The filter language: its syntax, its translation to SQL, and hints while typing."""
