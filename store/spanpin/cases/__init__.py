"""Case files: drafting, grading and keeping a suite."""
