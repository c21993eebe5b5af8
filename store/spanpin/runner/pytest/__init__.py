"""The pytest plugin, which makes each case file a test."""
