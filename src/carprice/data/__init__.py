"""From a file or a frame to typed rows: read, parse cells, clean, split."""
