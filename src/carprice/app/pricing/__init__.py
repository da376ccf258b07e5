"""Prices for the terminal: one car, or a whole file."""
