"""Several files as one table: their columns, their spellings, and rows that come again."""
