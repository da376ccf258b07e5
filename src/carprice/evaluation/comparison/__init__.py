"""Two models on the same rows: which rows are fair to both, and whether a difference is chance."""
