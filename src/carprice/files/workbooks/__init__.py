"""Spreadsheets, as a person sees them and within a bound on memory."""
