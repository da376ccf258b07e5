"""Learn a plan: market level, columns, directions, crosses and penalties. Start at learn.py."""
