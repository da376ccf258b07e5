"""What not to believe: leaks, placeholders and relistings, and what not to keep: private text."""
