"""LightGBM forests and boosters, blended with the ridge."""
