"""Write a case: from a proposal, through the draft that the user edits, to the file."""
