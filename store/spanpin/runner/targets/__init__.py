"""What cases run against: the team's agent, or a bare model."""
