"""What not to believe: columns that give the price away, and prices that are no prices."""
