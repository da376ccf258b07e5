"""How a saved model does on a new file, and what in that file is unlike its training rows."""
