"""`carprice compare` and `carprice repeat`: runs of a project, set side by side."""
