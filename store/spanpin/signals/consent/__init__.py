"""What the agent asked and the customer allowed. The `confirm_before` grader reads it too."""
