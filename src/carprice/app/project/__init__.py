"""Making a DVC project, and changing its recipe, table or version."""
