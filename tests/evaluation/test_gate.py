"""The gate's false alarms and its power, by simulation."""

import numpy as np
import pytest

from carprice.evaluation.comparison.paired import Change, paired_change

TRIALS = 1000


def failures(rows, loss=0.0, copies=1, tails=None, agreement=0.95, ignore_twins=False):
    """The share of trials in which the new model is called worse.

    The models' errors correlate by `agreement`, and the new one's are `loss` larger. Each row comes
    `copies` times. With `tails`, rows differ in difficulty as in Student's t with so many degrees.
    """
    random, failed = np.random.default_rng(0), 0
    groups = np.arange(rows * copies) // (1 if ignore_twins else copies)
    for _ in range(TRIALS):
        common, *own = random.normal(size=(3, rows))
        errors = agreement**0.5 * common + (1 - agreement) ** 0.5 * np.array(own)
        if tails:
            errors *= np.sqrt(tails / random.chisquare(tails, rows))
        old, new = np.repeat(errors, copies, axis=1)
        failed += paired_change(old, (1 + loss) * new, groups).verdict == "worse"
    return failed / TRIALS


@pytest.mark.parametrize("rows", [20, 100, 2000])
@pytest.mark.parametrize("tails", [None, 3])
def test_equal_models_fail_at_most_one_time_in_twenty(rows, tails):
    assert failures(rows, tails=tails) <= 0.05


def test_twins_are_one_witness():
    assert failures(100, copies=8) <= 0.05
    assert failures(100, copies=8, ignore_twins=True) > 0.15


@pytest.mark.parametrize(("tails", "power"), [(None, 0.97), (5, 0.7)])
def test_a_loss_of_three_percent_on_2000_rows_is_caught(tails, power):
    assert failures(2000, loss=0.03, tails=tails) >= power


def test_a_change_reads_the_same_from_either_side():
    old, new = np.random.default_rng(0).normal(size=(2, 500)) * [[1], [1.3]]
    there, back = paired_change(old, new, np.arange(500)), paired_change(new, old, np.arange(500))
    assert (there.verdict, back.verdict) == ("worse", "better")
    assert there.percent == pytest.approx(
        100 * (np.linalg.norm(new) / np.linalg.norm(old) - 1), 1e-3
    )
    assert (1 + there.low / 100) * (1 + back.high / 100) == pytest.approx(1, 1e-4)


def test_edges():
    errors = np.linspace(-1, 1, 100)
    assert paired_change(errors, errors, np.arange(100)) == Change(0, 0, 0)
    assert paired_change(0 * errors, 0 * errors, np.arange(100)) == Change(0, 0, 0)
    assert paired_change(errors, 2 * errors, np.arange(100) % 19) is None
    assert paired_change(errors, 1.001 * errors, np.arange(100)).verdict == "within chance"
