"""The saved model: how it is assembled, its format, prices, ranges and reasons."""
