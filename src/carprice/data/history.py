"""Which column dates the prices, and whether a table has enough history to be split by time."""

import re
from collections.abc import Mapping

import numpy as np

from carprice.base.columns import Array
from carprice.base.params import Kind
from carprice.data.kinds import rank_correlation
from carprice.data.table import Table, sample

SAMPLE_ROWS = 10_000
STRAY_SHARE = 0.01
MIN_DATED_SHARE = 0.5
OF_THE_THING = 0.45  # a rank correlation with another input, such as the mileage
LONG_YEARS = 6
MIN_ROWS, MIN_DATES, MIN_YEARS, MAX_DATE_SHARE = 300, 6, 0.4, 0.3
_OF_THE_PRICE = re.compile(
    r"sold|sale|list|post|publi|transact|auction|crawl|scrap|seen|collect|creat|clos|quot|order"
    r"|price|deal|advert|verkauf|inser|angebot|vent|vend|anunc|annon|продаж|成交|挂牌|取引|成約|거래"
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

    A date of the thing itself, such as its first registration, goes with its other numbers or sets
    its price over many years. Where that evidence is mute, the name may tell.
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
        related = numbers + [table.prices] * (years > LONG_YEARS)
        is_own = any(_goes_with(days, other) for other in related)
        if is_named or not is_own:
            found.append((not is_named, years > LONG_YEARS, -round(np.median(known), 2), name))
    return min(found)[-1] if found else ""


def _goes_with(days: Array, numbers: Array) -> bool:
    """A number that only restates the date, such as the year of sale, does not count."""
    known = numbers[~np.isnan(numbers + days)]
    restates = len(known) and np.all(known == np.floor(days[~np.isnan(numbers + days)]))
    return not restates and abs(rank_correlation(days, numbers)) > OF_THE_THING


def has_history(table: Table, column: str) -> bool:
    """Whether the newest rows can stand for the future, and leave enough to learn from."""
    days = believable(table.columns[column].cells())
    if table.listings is not None:  # a listing is as old as its first row
        order = np.argsort(days)
        days = days[order[np.unique(table.listings[order], return_index=True)[1]]]
    distinct, counts = np.unique(days[~np.isnan(days)], return_counts=True)
    if counts.sum() < max(MIN_ROWS, 0.8 * len(days)) or len(distinct) < MIN_DATES:
        return False
    return bool(np.ptp(distinct) >= MIN_YEARS and counts.max() <= MAX_DATE_SHARE * len(days))
