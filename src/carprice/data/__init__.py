"""The typed table and its schema: kinds, cleaning, splitting and storing."""
