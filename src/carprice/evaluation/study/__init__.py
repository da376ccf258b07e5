"""What only the report asks of a model. No stage computes it, so it costs a run no time."""
