"""scikit-learn adapters over the functions that the pipeline's stages call."""

from carprice.estimators.linear import PriceFeaturizer, PriceRidge
from carprice.estimators.regressor import PriceRegressor

__all__ = ["PriceFeaturizer", "PriceRegressor", "PriceRidge"]
