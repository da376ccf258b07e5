"""Which column dates the prices, and whether a table has enough history to be split by time."""

import re
from collections.abc import Mapping

import numpy as np

from carprice.base.columns import Array
from carprice.base.params import Kind
from carprice.base.ranks import rank_correlation
from carprice.data.keys import first_by
from carprice.data.table import Table, sample

SAMPLE_ROWS = 10_000
STRAY_SHARE = 0.01
MIN_DATED_SHARE = 0.5
STRONG = 0.4  # a rank correlation
LONG_YEARS, LONGEST_AGE = 6, 150
MIN_ROWS, MIN_DATES, MIN_YEARS, MAX_DATE_SHARE = 300, 6, 0.4, 0.3
_OF_THE_PRICE = re.compile(
    r"sold|sale|list|post|publi|transact|auction|crawl|scrap|seen|collect|creat|clos|quot|order"
    r"|price|deal|advert|verkauf|inser|angebot|vent|vend|anunc|annon|продаж|成交|挂牌|取引|成約|거래"
    r"|^(date|day|month|period|time|timestamp|datum|monat|fecha|mes|data|mois|дата|日期|日付|年月)$"
)
_OF_THE_THING = re.compile(
    r"regist|(^|_)(reg|ez|mot|hu|tüv|dob|mfg|model)(_|$|date)|zulassung|matric|circula|buil|bau"
    r"|manufact|produc|fabric|constru|birth|releas|launch|expir|until|valid|inspect|warrant|servic"
    r"|lease|renov|remod|purchas|bought|выпуск|上牌|建成|建築|登録|年式|등록"
)


def believable(days: Array) -> Array:
    """The dates, with NaN for the few that lie far from all others, such as 1970 or 2099."""
    known = days[~np.isnan(days)]
    if not len(known):
        return days
    early, late = np.quantile(known, [STRAY_SHARE, 1 - STRAY_SHARE], method="nearest")
    distinct = np.unique(known)
    # A thin start or end belongs to the table as long as no long silence cuts it off.
    runs = np.cumsum(np.diff(distinct, prepend=distinct[0]) > max(0.25, (late - early) / 8))
    kept = distinct[np.isin(runs, runs[(distinct >= early) & (distinct <= late)])]
    return np.where((days >= kept[0]) & (days <= kept[-1]), days, np.nan)


def find_date(table: Table, kinds: Mapping[str, Kind]) -> str:
    """The column that says when each price was asked or paid, or "".

    Its name may say so, or say that it is the thing's own date. Otherwise the numbers tell.
    """
    if len(kinds) < 2:
        return ""
    table = sample(table, SAMPLE_ROWS)
    numbers = [table.columns[name].cells() for name, kind in kinds.items() if kind == "number"]
    found = []
    for name in (name for name, kind in kinds.items() if kind == "date"):
        days = believable(table.columns[name].cells())
        known = days[~np.isnan(days)]
        if len(known) < MIN_DATED_SHARE * len(days) or _OF_THE_THING.search(name):
            continue
        is_named, years = bool(_OF_THE_PRICE.search(name)), float(np.ptp(known))
        if is_named or not _is_of_the_thing(days, numbers, table.prices, years > LONG_YEARS):
            found.append((not is_named, years > LONG_YEARS, -round(np.median(known), 2), name))
    return min(found)[-1] if found else ""


def _is_of_the_thing(days: Array, numbers: list[Array], prices: Array, is_long: bool) -> bool:
    """The later a first registration, the lower the mileage. Over many years, it sets the price.

    A model year rises with a date of sale too, but lags it by more for some rows than for others.
    """
    if any(rank_correlation(days, other) < -STRONG for other in numbers):
        return True
    lags = [(days - other)[~np.isnan(days - other)] for other in numbers]
    of_years = [lag for lag in lags if len(lag) and -2 < np.median(lag) < LONGEST_AGE]
    if not is_long or any(np.ptp(np.quantile(lag, [0.1, 0.9])) > 2 for lag in of_years):
        return False
    return bool(of_years) or rank_correlation(days, prices) > STRONG


def has_history(table: Table, column: str) -> bool:
    """Whether the newest rows can stand for the future, and leave enough to learn from."""
    days = believable(table.columns[column].cells())
    if table.listings is not None:  # a listing is as old as its first row
        days = days[first_by(days, table.listings)]
    distinct, counts = np.unique(days[~np.isnan(days)], return_counts=True)
    if counts.sum() < max(MIN_ROWS, 0.8 * len(days)) or len(distinct) < MIN_DATES:
        return False
    return bool(np.ptp(distinct) >= MIN_YEARS and counts.max() <= MAX_DATE_SHARE * len(days))
