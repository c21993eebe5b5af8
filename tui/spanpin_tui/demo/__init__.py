"""`spanpin demo`: its project, and what it tells the user to press."""
