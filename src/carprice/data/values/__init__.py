"""From a column's raw cells to typed values: its kind, its spelling and its unit."""
