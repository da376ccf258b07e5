"""The saved model: how it is assembled, its format, prices, ranges and reasons."""

from carprice.model.price_model import PriceModel

__all__ = ["PriceModel"]
