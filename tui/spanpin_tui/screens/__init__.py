"""The explorer's screens, grouped by the user's task. What they all share lies here."""
