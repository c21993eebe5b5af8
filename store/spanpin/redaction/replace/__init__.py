"""Make a fake for each detected value, and put it into the text."""
