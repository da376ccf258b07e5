"""Prices for rows with unknown fields: the expected log price, given those that are known."""
