"""Accuracy and speed measured beside the peers, and the generator of the synthetic sample."""
