"""Learn a frozen spec from training rows, and replay it on any rows."""
