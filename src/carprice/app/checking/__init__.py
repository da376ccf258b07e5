"""`carprice check`, and the few lines of it that end `carprice predict FILE`."""
