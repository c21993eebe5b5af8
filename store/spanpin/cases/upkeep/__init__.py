"""Keep a suite healthy: lint, result history, triage, duplicates and postmortems."""
