"""Tune λ and the blend on validation rows, then assemble the final model."""
