"""Change a prompt or a description, and compare the results before and after."""
