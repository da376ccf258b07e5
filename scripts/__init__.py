"""Tools that write files of the library from public data."""
