"""Test scores, segments and plot data."""
