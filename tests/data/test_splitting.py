import numpy as np
import pandas as pd
import pytest

from carprice.base.columns import Column, encode
from carprice.base.errors import InputError
from carprice.base.params import SplitParams
from carprice.data.keys import row_keys
from carprice.data.split import hold_out, split_rows, with_exact_shares
from carprice.data.store import load_table, save_table
from carprice.data.table import Table, concat
from tables import listings, typed


def table_of(makes, years):
    rows = np.arange(len(makes))
    columns = {"make": encode(list(makes)), "year": Column(np.array(years, float), rows)}
    return Table(columns, rows + 2, rows + 100.0)


@pytest.fixture
def table():
    random = np.random.default_rng(0)
    return table_of([f"m{n}" for n in random.integers(0, 40, 1000)], random.integers(0, 20, 1000))


def test_shuffle_is_the_courses():
    train, val, test = split_rows(table_of("a" * 11914, [0] * 11914), SplitParams("shuffle"))
    assert (train[:3].tolist(), len(val), len(test)) == ([2735, 6720, 5878], 2382, 2382)


@pytest.mark.parametrize(
    ("method", "by"), [("distinct", []), ("group", ["make"]), ("time", ["year"])]
)
def test_equal_rows_stay_on_one_side(table, method, by):
    table.columns["doors"] = Column(np.array([2.0, 4.0]), np.arange(1000) % 2)
    parts = split_rows(table, SplitParams(method, by))
    keys = row_keys(table, by or None)
    assert sorted(np.concatenate(parts)) == list(range(1000))
    assert sum(len(set(keys[part])) for part in parts) == len(set(keys))
    slack = 100 if method == "group" else 50  # there are only 40 makes
    assert [len(part) for part in parts] == pytest.approx([600, 200, 200], abs=slack)


def sides(table, params):
    parts = split_rows(table, params)
    return {price: side for side, part in enumerate(parts) for price in table.prices[part]}


@pytest.mark.parametrize("is_coarse", [False, True])
@pytest.mark.parametrize("params", [SplitParams(), SplitParams("group", ["make", "year"])])
def test_old_rows_keep_their_side_wherever_new_ones_go(table, params, is_coarse):
    if not is_coarse:
        table.columns["km"] = Column(np.arange(1000.0), np.arange(1000))
    grown = table.take(np.random.default_rng(0).permutation(1000))
    assert sides(table.take(slice(300)), params).items() <= sides(grown, params).items()


def test_a_tiny_table_still_has_three_parts_near_their_shares():
    for seed in range(50):
        parts = split_rows(table_of("ab" * 10, range(20)), SplitParams(seed=seed))
        assert all(2 <= len(part) <= 8 for part in parts[1:])


def test_with_few_columns_every_common_level_is_on_every_side(table):
    del table.columns["year"]
    train, val, test = (
        set(table.take(p).columns["make"].cells()) for p in split_rows(table, SplitParams())
    )
    assert len(train) == 40
    assert min(len(val), len(test)) >= 38


def test_listings_collected_again_stay_together_although_a_title_names_each():
    once = table_of([f"title {n}" for n in range(200)], np.arange(200) % 20)
    once.columns["doors"] = Column(np.array([2.0, 4.0]), np.arange(200) % 2)
    table = concat([once] * 5)
    parts = split_rows(table, SplitParams())
    assert sum(len(set(table.prices[part])) for part in parts) == 200


def test_the_newest_rows_are_test_and_undated_ones_train():
    parts = split_rows(table_of("abcde", [3, 1, np.nan, 2, 1]), SplitParams("time", ["Year"]))
    assert [part.tolist() for part in parts] == [[1, 2, 4], [3], [0]]


def test_hold_out(table):
    assert sorted(map(len, hold_out(table_of("aab", [1, 1, 1]), 0.2, 0))) == [1, 2]
    assert hold_out(table, 0.2, 0)[1].tolist() != hold_out(table, 0.2, 1)[1].tolist()


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        (SplitParams(val_share=0.5, test_share=0.5), "no training rows"),
        (SplitParams(test_share=0.01), "test_share is less than one"),
        (SplitParams("group"), "split.by"),
        (SplitParams("group", ["mak"]), "did you mean 'make'"),
        (SplitParams("group", ["make"]), "found 2"),
        (SplitParams("time", ["make"]), "date or number"),
    ],
)
def test_refusals(params, cause):
    with pytest.raises(InputError, match=cause):
        split_rows(table_of("ab" * 10, range(20)), params)


def test_keys_depend_on_values_only():
    one, other = table_of("abc", [0.0, np.nan, 1]), table_of("cba", [1, -np.nan, -0.0])
    assert row_keys(one).tolist() == row_keys(other)[::-1].tolist()
    assert row_keys(concat([one, other])).tolist() == [*row_keys(one), *row_keys(other)]


def test_a_saved_part_depends_on_its_own_rows_only(tmp_path):
    save_table(tmp_path / "one", table_of("zba", [9, 2, np.nan]).take(slice(1, 3)))
    save_table(tmp_path / "other", table_of("aba", [1, 2, np.nan]).take(slice(1, 3)))
    assert (tmp_path / "one").read_bytes() == (tmp_path / "other").read_bytes()
    loaded = load_table(tmp_path / "one")
    assert loaded.columns["make"].cells().tolist() == ["b", "a"]
    assert (loaded.row_numbers.tolist(), loaded.prices.tolist()) == ([3, 4], [101, 102])


def test_a_saved_table_opens_in_pandas_and_damage_is_named(tmp_path):
    path, table = tmp_path / "table", table_of(["é\n", "", "a"], [2, np.nan, 1])
    save_table(path, table)
    frame = pd.read_feather(path)
    assert (frame.make.tolist(), frame.Price.tolist()) == (["é\n", "", "a"], [100, 101, 102])
    for years in (frame.year.astype(float), load_table(path).columns["year"].cells()):
        np.testing.assert_array_equal(years, [2, np.nan, 1])
    for content in (path.read_bytes()[:-10], b""):
        path.write_bytes(content)
        with pytest.raises(InputError, match="damaged"):
            load_table(path)


def test_the_first_table_gets_exact_shares_and_its_rows_keep_their_sides():
    frame, prices = listings(3000)
    first, grown = typed(frame[:1000], prices[:1000])[0], typed(frame, prices)[0]
    params = with_exact_shares(first, SplitParams())
    parts = split_rows(first, params)
    assert list(map(len, parts)) == [600, 200, 200]
    for before, after in zip(parts, split_rows(grown, params), strict=True):
        assert before.tolist() == after[after < 1000].tolist()
