"""The models that are blended into a price, behind one interface."""
