"""A large frame is sorted, cut into runs and shared among threads, and none of that shows."""

import numpy as np
import pandas as pd
import pytest

from carprice.model import PriceModel
from tables import listings

ROWS = 9000


@pytest.mark.parametrize("blank_share", [0, 0.3])
def test_a_row_of_a_large_frame_has_the_bits_that_it_has_alone(models, blank_share):
    frame, rng = listings()[0], np.random.default_rng(0)
    mixed = pd.DataFrame({name: rng.choice(frame[name], ROWS) for name in frame})
    patterns = rng.random((12, frame.shape[1])) < blank_share
    mixed = mixed.mask(patterns[rng.integers(len(patterns), size=ROWS)])
    together = PriceModel(models["boosting"].content).quote(mixed).iloc[::90]
    fresh = PriceModel(models["boosting"].content)
    alone = [fresh.quote(car) for car in mixed.iloc[::90].to_dict("records")]
    for name in ("predicted_price", "price_low", "price_high"):
        assert [getattr(quote, name) for quote in alone] == list(together[name])
    assert [" | ".join(quote.notes) for quote in alone] == list(together["notes"])
