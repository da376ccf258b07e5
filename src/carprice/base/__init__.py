"""What every layer shares: the params, the one error type and safe writes."""
