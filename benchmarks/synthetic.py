"""Write a synthetic car table: ``python -m benchmarks.synthetic --rows N --output FILE``.

The columns and spellings are those of the public car table; the makes, models, trims and prices
are invented. A catalogue of makes, their models and the models' trims is drawn first, and each row
is one trim in one model year. With the default rows and seed the output is data/sample_cars.csv.

The random numbers come from RandomState because NumPy promises never to change its streams.
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.random import RandomState
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]

SAMPLE_ROWS = 10_000
SAMPLE_SEED = 0
CHUNK_ROWS = 200_000
FIRST_YEAR, LAST_YEAR = 1990, 2017
FIRST_LIST_PRICE_YEAR = 2001
LOWEST_PRICE = 2_000


class Style(NamedTuple):
    name: str
    share: float
    doors: int
    log_premium: float
    thirst: float
    sibling: str  # the other body that the same model is sold with


STYLES = (
    Style("Sedan", 26, 4, 0.00, 1.00, "Wagon"),
    Style("4dr SUV", 21, 4, 0.10, 1.14, "4dr SUV"),
    Style("Coupe", 12, 2, 0.03, 1.02, "Convertible"),
    Style("Convertible", 4, 2, 0.17, 1.05, "Coupe"),
    Style("4dr Hatchback", 7, 4, -0.06, 0.94, "2dr Hatchback"),
    Style("Crew Cab Pickup", 6, 4, 0.04, 1.28, "Extended Cab Pickup"),
    Style("Extended Cab Pickup", 4, 3, -0.06, 1.26, "Regular Cab Pickup"),
    Style("Wagon", 2, 4, 0.04, 1.03, "Sedan"),
    Style("2dr Hatchback", 3, 2, -0.10, 0.93, "4dr Hatchback"),
    Style("Passenger Minivan", 4, 4, 0.03, 1.12, "Cargo Minivan"),
    Style("Regular Cab Pickup", 3, 2, -0.18, 1.24, "Crew Cab Pickup"),
    Style("2dr SUV", 2, 2, 0.00, 1.18, "Convertible SUV"),
    Style("Passenger Van", 2, 3, 0.02, 1.40, "Cargo Van"),
    Style("Cargo Van", 1, 3, -0.09, 1.38, "Passenger Van"),
    Style("Cargo Minivan", 0.5, 4, -0.10, 1.12, "Passenger Minivan"),
    Style("Convertible SUV", 0.5, 2, 0.08, 1.20, "2dr SUV"),
)
STYLE_NAMES = [style.name for style in STYLES]
SIZES = ("Compact", "Midsize", "Large")
FUELS = (
    "regular unleaded",
    "premium unleaded (recommended)",
    "premium unleaded (required)",
    "flex-fuel (unleaded/E85)",
    "flex-fuel (premium unleaded recommended/E85)",
    "flex-fuel (premium unleaded required/E85)",
    "flex-fuel (unleaded/natural gas)",
    "natural gas",
    "diesel",
    "electric",
)
FLEX_FUEL, FLEX_GAS, NATURAL_GAS, DIESEL, ELECTRIC = 3, 6, 7, 8, 9
TRANSMISSIONS = ("AUTOMATIC", "MANUAL", "AUTOMATED_MANUAL", "DIRECT_DRIVE", "UNKNOWN")
AUTOMATIC, MANUAL, AUTOMATED_MANUAL, DIRECT_DRIVE, UNKNOWN = range(5)
DRIVES = ("front wheel drive", "rear wheel drive", "all wheel drive", "four wheel drive")
FRONT, REAR, ALL_WHEEL, FOUR_WHEEL = range(4)
TAGS = (
    "Crossover", "Hatchback", "Exotic", "Flex Fuel", "Diesel",
    "Factory Tuner", "Luxury", "High-Performance", "Performance", "Hybrid",
)  # fmt: skip
MAINSTREAM, LUXURY, EXOTIC = range(3)

MAKE_PARTS = (
    "Ald Brev Calv Drav Elm Fenn Galv Hest Isk Jorv "
    "Kelm Lorv Morv Nerr Orv Pell Quen Rusk Tav Vesk",
    "ane ara aro ello endt essa ic ion ith ora ovan und urra yne ymo",
)
MODEL_PARTS = (
    "Bal Bel Bri Cal Cel Dal Del Dra Fal Fen Gal Gle Hal Hel Jor Jun Kel Kor Lar Lum Mel Mor "
    "Nel Nor Pel Pra Quil Ral Ren Sel Sor Tal Tor Tre Val Vel Wen Yar Zel Zor",
    "ba be bri da de do dra fa fe ga go ka ke ko la le li lo ma me mi mo na ne no pa pe qua "
    "ra re ri ro sa se so ta te to tra va ve vi vo wa xa ya za ze zi zo",
    "ban bel bor dan del dor dra fen gan gor kar kel lan len lin lis lon mar mer mir mon nar "
    "nel nis nor pel quin ran rel ren ris ron san sel sor tan tel ter ton tor van vel ven vin "
    "vor wen xel zan zel zor",
)


@dataclass(frozen=True)
class Makes:
    name: list[str]
    share: Floats
    tier: Ints
    popularity: Ints
    log_premium: Floats
    power_elasticity: Floats
    yearly_loss: Floats


@dataclass(frozen=True)
class Models:
    name: list[str]
    share: Floats
    make: Ints
    style: Ints
    size: Ints
    first_year: Ints
    years_on_sale: Ints
    horsepower: Floats
    electric: Flags
    log_premium: Floats
    yearly_drift: Floats
    trim_count: Ints


@dataclass(frozen=True)
class Trims:
    """Every model's trims, one model after another."""

    style: Ints
    horsepower: Floats
    fuel: Ints
    transmission: Ints
    drive: Ints
    tags: Ints  # bit i stands for TAGS[i]
    thirst: Floats
    log_price: Floats


def generate(rows: int = SAMPLE_ROWS, seed: int = SAMPLE_SEED) -> pd.DataFrame:
    """The synthetic table, as its file spells it: gaps are NaN, and no market tags is "N/A"."""
    frame: pd.DataFrame = pa.concat_tables(_chunks(rows, seed)).to_pandas()
    return frame


def write_csv(path: Path, rows: int = SAMPLE_ROWS, seed: int = SAMPLE_SEED) -> None:
    """Write the rows of `generate`, holding one chunk in memory at a time."""
    with path.open("wb") as file:
        for number, chunk in enumerate(_chunks(rows, seed)):
            if number == 0:
                file.write(f"{','.join(chunk.column_names)}\n".encode())
            file.write(_csv_lines(chunk).encode())


def _csv_lines(chunk: pa.Table) -> str:
    # pandas' writer is several times slower, and Arrow's quotes every text cell.
    cells = {name: chunk[name].cast(pa.string()).fill_null("") for name in chunk.column_names}
    tags = cells["Market Category"]
    quoted = pc.binary_join_element_wise('"', tags, '"', "")
    cells["Market Category"] = pc.if_else(pc.match_substring(tags, ","), quoted, tags)
    return "\n".join(pc.binary_join_element_wise(*cells.values(), ",").to_pylist()) + "\n"


def _chunks(rows: int, seed: int) -> Iterator[pa.Table]:
    if rows < 1:
        raise ValueError(f"rows is {rows}; give 1 or more")
    random = RandomState(seed)
    scale = rows / SAMPLE_ROWS
    makes = _draw_makes(random, count=int(np.clip(48 * scale**0.35, 6, 300)))
    model_count = int(np.clip(720 * scale**0.925, 12, 100_000))
    models = _draw_models(random, makes, model_count, rows)
    trims = _draw_trims(random, makes, models)
    # Large tables time the product, and repeated rows would flatter its caches.
    repeat_share = 0.05 / max(1.0, scale**0.5)
    for start in range(0, rows, CHUNK_ROWS):
        cars = _draw_cars(random, makes, models, trims, min(CHUNK_ROWS, rows - start))
        yield _with_repeats(random, cars, repeat_share)


def _draw_makes(random: RandomState, count: int) -> Makes:
    # Dealt in turn, so that even a small table has every tier.
    tier = np.resize([MAINSTREAM, LUXURY, MAINSTREAM, MAINSTREAM, LUXURY, EXOTIC], count)
    share = np.array([1.0, 0.7, 0.5])[tier] / (np.arange(count) + 6)
    return Makes(
        name=_invent_names(random, MAKE_PARTS, count),
        share=share / share.sum(),
        tier=tier,
        popularity=np.ceil(random.gamma(1.4, 1100, count)).astype(np.int64),
        log_premium=random.normal(
            np.array([0, 0.28, 1.05])[tier], np.array([0.06, 0.1, 0.35])[tier]
        ),
        power_elasticity=random.normal(np.array([0.45, 0.7, 0.85])[tier], 0.07),
        yearly_loss=random.normal(np.array([0.02, 0.016, 0.004])[tier], 0.003),
    )


def _draw_models(random: RandomState, makes: Makes, count: int, rows: int) -> Models:
    make = random.choice(len(makes.name), count, p=makes.share)
    tier = makes.tier[make]
    share = random.lognormal(0, 1.05, count) * np.array([1.0, 0.8, 0.5])[tier]
    share /= share.sum()

    style_shares = np.array([style.share for style in STYLES])
    style = random.choice(len(STYLES), count, p=style_shares / style_shares.sum())
    style[(tier != MAINSTREAM) & _is_style(style, "Pickup", "Van")] = STYLE_NAMES.index("Sedan")
    style[(tier == EXOTIC) & _chance(random, 0.75, count)] = STYLE_NAMES.index("Coupe")
    size = random.choice(len(SIZES), count, p=[0.4, 0.38, 0.22])
    size[_is_style(style, "Hatchback")] = SIZES.index("Compact")
    size[_is_style(style, "Pickup", "Van") & _chance(random, 0.6, count)] = SIZES.index("Large")

    expected_rows = share * rows
    years_on_sale = np.minimum(2 + random.poisson(np.sqrt(expected_rows)), 14)
    years_off_sale = np.where(_chance(random, 0.5, count), 0, random.randint(0, 25, count))
    log_power = np.log(150) + 0.21 * size + np.array([0, 0.3, 0.95])[tier]

    name = _invent_names(random, MODEL_PARTS, count)
    digit_names = random.permutation(np.arange(100, 1000))[: max(1, count // 30)]
    name[: len(digit_names)] = map(str, digit_names)
    return Models(
        name=name,
        share=share,
        make=make,
        style=style,
        size=size,
        first_year=np.maximum(LAST_YEAR + 1 - years_off_sale - years_on_sale, FIRST_YEAR),
        years_on_sale=years_on_sale,
        horsepower=random.lognormal(log_power, 0.15),
        electric=(years_off_sale == 0) & (years_on_sale < 7) & _chance(random, 0.03, count),
        log_premium=random.normal(0, np.array([0.09, 0.13, 0.3])[tier]),
        yearly_drift=random.normal(0, 0.008, count),
        trim_count=np.minimum(1 + random.poisson(0.5 + expected_rows / 3), 60),
    )


def _draw_trims(random: RandomState, makes: Makes, models: Models) -> Trims:
    model = np.repeat(np.arange(len(models.name)), models.trim_count)
    count = len(model)
    make = models.make[model]
    tier, size, electric = makes.tier[make], models.size[model], models.electric[model]
    grade = random.beta(1.3, 2, count)  # 0 is the base trim, 1 the best equipped

    sibling = np.array([STYLE_NAMES.index(style.sibling) for style in STYLES])
    style = models.style[model]
    style = np.where(_chance(random, 0.22, count), sibling[style], style)
    truck, suv = _is_style(style, "Pickup", "Van"), _is_style(style, "SUV")
    sporty = _is_style(style, "Coupe", "Convertible") & ~suv

    tuned = (grade > 0.75) & ~truck & ~electric & _chance(random, 0.45, count)
    engine_step = np.round(2 * grade + random.normal(0, 0.3, count)).clip(0, 2)
    horsepower = models.horsepower[model] * np.exp(0.16 * engine_step + 0.25 * tuned)

    octane = np.digitize(np.log(horsepower) + 0.3 * tier - 0.4 * truck, np.log([290, 380]))
    flex = _chance(random, np.where(truck, 0.3, 0.04), count)
    fuel = np.where(flex, FLEX_FUEL + octane, octane)
    for rare_fuel, share in ((DIESEL, 0.02), (FLEX_GAS, 0.002), (NATURAL_GAS, 0.002)):
        fuel[(tier != EXOTIC) & _chance(random, share, count)] = rare_fuel
    fuel[electric] = ELECTRIC
    hybrid = (fuel < FLEX_FUEL) & ~truck & _chance(random, 0.035, count)

    manual_share = (0.3 + 0.3 * sporty - 0.1 * size) * (1.3 - grade)
    transmission = np.where(_chance(random, manual_share, count), MANUAL, AUTOMATIC)
    transmission[_chance(random, np.array([0.02, 0.08, 0.5])[tier], count)] = AUTOMATED_MANUAL
    transmission[electric] = DIRECT_DRIVE

    drive = np.where(truck | sporty | (tier != MAINSTREAM), REAR, FRONT)
    all_driven = _chance(random, np.where(truck | suv, 0.35, 0.05) + 0.35 * grade, count)
    drive = np.where(all_driven, np.where(truck | suv & (size == 2), FOUR_WHEEL, ALL_WHEEL), drive)

    has_tag = {
        "Crossover": suv & (size < 2),
        "Hatchback": _is_style(style, "Hatchback"),
        "Exotic": tier == EXOTIC,
        "Flex Fuel": (fuel >= FLEX_FUEL) & (fuel <= FLEX_GAS),
        "Diesel": fuel == DIESEL,
        "Factory Tuner": tuned,
        "Luxury": (tier == LUXURY) | (tier == EXOTIC) & ~sporty,
        "High-Performance": ~truck & (horsepower >= 400),
        "Performance": ~truck & (horsepower < 400) & (horsepower >= np.where(sporty, 220, 300)),
        "Hybrid": hybrid,
    }
    log_price = (
        np.log(25_000)
        + makes.log_premium[make]
        + models.log_premium[model]
        + makes.power_elasticity[make] * np.log(horsepower / 200)
        + 0.35 * np.log(horsepower / 350).clip(min=0) ** 2
        + np.array([style.log_premium for style in STYLES])[style]
        + size * np.where(tier == MAINSTREAM, 0.04, 0.1)
        + all_driven * np.where(truck, 0.11, 0.05)
        + (transmission == MANUAL) * np.where(sporty, -0.01, -0.07)
        + (fuel == DIESEL) * np.where(truck, 0.18, 0.07)
        + 0.3 * electric
        + 0.13 * hybrid
        + 0.08 * tuned
        + 0.22 * grade
    )
    thirst = (
        np.array([style.thirst for style in STYLES])[style]
        * (horsepower / 200) ** 0.42
        * np.exp(0.05 * size + 0.06 * all_driven - 0.2 * (fuel == DIESEL) - 0.3 * hybrid)
        * np.where(electric, 0.28, 1)
        * random.lognormal(0, 0.04, count)
    )
    tags = np.column_stack([has_tag[tag] for tag in TAGS]) @ (1 << np.arange(len(TAGS)))
    return Trims(style, horsepower, fuel, transmission, drive, tags, thirst, log_price)


def _draw_cars(
    random: RandomState, makes: Makes, models: Models, trims: Trims, count: int
) -> pa.Table:
    model = random.choice(len(models.name), count, p=models.share)
    make = models.make[model]
    first_trim = np.cumsum(models.trim_count) - models.trim_count
    trim = first_trim[model] + _below(random, models.trim_count[model])
    years_since_launch = _below(random, models.years_on_sale[model])
    year = models.first_year[model] + years_since_launch
    age = LAST_YEAR - year

    # Engines are revised every third year of a model's life.
    revised_age = age + years_since_launch % 3
    horsepower = np.round(trims.horsepower[trim] * np.exp(-0.012 * revised_age))
    engine_class = np.digitize(trims.horsepower[trim], [115, 225, 240, 350, 560, 660, 1000])
    electric = models.electric[model]
    cylinders = np.where(electric, 0, np.array([3, 4, 5, 6, 8, 10, 12, 16])[engine_class])
    highway_mpg = 33 * np.exp(-0.011 * age) / trims.thirst[trim] + random.normal(0, 0.6, count)
    recovers_braking = electric | (trims.tags[trim] >> TAGS.index("Hybrid") & 1).astype(bool)
    city_mpg = highway_mpg * np.where(recovers_braking, 1.04, 0.73) + random.normal(0, 0.5, count)

    # As in the public table, old cars carry used values, which are lower and noisier.
    used = year < FIRST_LIST_PRICE_YEAR
    used_loss = (1.5 + 0.06 * (FIRST_LIST_PRICE_YEAR - year)) * (1 - 0.3 * makes.tier[make])
    log_price = (
        trims.log_price[trim]
        - makes.yearly_loss[make] * age
        + models.yearly_drift[model] * years_since_launch
        - used * used_loss
        + random.normal(0, np.where(used, 0.11, 0.035))
    )
    price = np.maximum(5 * np.round(np.exp(log_price) / 5), LOWEST_PRICE)

    style = trims.style[trim]
    transmission = np.where(used & _chance(random, 0.01, count), UNKNOWN, trims.transmission[trim])
    doors = np.array([style.doors for style in STYLES])[style]
    no_horsepower = _chance(random, np.where(electric, 0.4, 0.003), count)
    return pa.table(
        {
            "Make": _spell(makes.name, make),
            "Model": _spell(models.name, model),
            "Year": _whole(year),
            "Engine Fuel Type": _spell(FUELS, trims.fuel[trim], _chance(random, 0.0005, count)),
            "Engine HP": _whole(horsepower, no_horsepower),
            "Engine Cylinders": _whole(cylinders, _chance(random, 0.003, count)),
            "Transmission Type": _spell(TRANSMISSIONS, transmission),
            "Driven_Wheels": _spell(DRIVES, trims.drive[trim]),
            "Number of Doors": _whole(doors, _chance(random, 0.0007, count)),
            "Market Category": _spell(_tag_lists(), trims.tags[trim]),
            "Vehicle Size": _spell(SIZES, models.size[model]),
            "Vehicle Style": _spell(STYLE_NAMES, style),
            "highway MPG": _whole(highway_mpg),
            "city mpg": _whole(city_mpg),
            "Popularity": _whole(makes.popularity[make]),
            "MSRP": _whole(price),
        }
    )


def _with_repeats(random: RandomState, cars: pa.Table, share: float) -> pa.Table:
    """Replace a share of the rows by copies of the row above."""
    source = np.arange(len(cars))
    source[_chance(random, share, len(cars))] = 0
    return cars.take(np.maximum.accumulate(source))


def _invent_names(random: RandomState, parts: Sequence[str], count: int) -> list[str]:
    names = sorted({"".join(pieces) for pieces in product(*map(str.split, parts))})
    return [names[index] for index in random.permutation(len(names))[:count]]


def _tag_lists() -> list[str]:
    """The cell's text for each combination of tag bits."""
    return [
        ",".join(tag for bit, tag in enumerate(TAGS) if bits >> bit & 1) or "N/A"
        for bits in range(1 << len(TAGS))
    ]


def _is_style(style: Ints, *words: str) -> Flags:
    return np.array([any(word in name for word in words) for name in STYLE_NAMES])[style]


def _chance(random: RandomState, probability: float | Floats, count: int) -> Flags:
    return random.random_sample(count) < probability


def _below(random: RandomState, limits: Ints) -> Ints:
    return (random.random_sample(len(limits)) * limits).astype(np.int64)


def _spell(names: Sequence[str], codes: Ints, missing: Flags | None = None) -> pa.Array:
    return pa.array(names).take(pa.array(codes, mask=missing))


def _whole(values: Floats | Ints, missing: Flags | None = None) -> pa.Array:
    return pa.array(np.round(values).astype(np.int64), mask=missing)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.synthetic", description="Write a synthetic car table as CSV."
    )
    parser.add_argument("--rows", type=int, default=SAMPLE_ROWS, help="default: %(default)s")
    parser.add_argument("--seed", type=int, default=SAMPLE_SEED, help="default: %(default)s")
    parser.add_argument("--output", type=Path, required=True, metavar="FILE")
    options = parser.parse_args(arguments)
    if options.rows < 1:
        parser.error(f"--rows is {options.rows}; give 1 or more")
    if not 0 <= options.seed < 2**32:
        parser.error(f"--seed is {options.seed}; give a number from 0 to {2**32 - 1}")
    try:
        write_csv(options.output, options.rows, options.seed)
    except OSError as error:
        parser.error(f"cannot write {options.output}: {error.strerror}")


if __name__ == "__main__":
    main()
