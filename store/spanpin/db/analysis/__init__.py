"""Questions about many runs: the overview, why, drift, failure groups and the user's SQL."""
