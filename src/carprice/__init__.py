"""Turn a table of prices into a price model that can be reproduced, compared and defended."""

__version__ = "0.4.0"
