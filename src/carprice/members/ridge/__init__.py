"""Ridge regression: the normal equations, their solve, block penalties and crosses."""
