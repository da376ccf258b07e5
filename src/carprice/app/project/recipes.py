"""The recipes, and switching between them. `default` is the defaults of base/params.py."""

from pathlib import Path

from msgspec.structs import replace

from carprice.app.project.params_file import RECIPE_LINE, changes
from carprice.base.errors import InputError, suggest
from carprice.base.params import DataParams, Params, parse_params
from carprice.files.raw import RawTable

COURSE = parse_params(Path(__file__).with_name("course.yaml").read_bytes(), "course.yaml")
RECIPES = {"default": Params(DataParams("", "", {})), "course": COURSE}
# The course's method for a table without the car columns: every number, and every category.
ANY_TABLE = replace(
    COURSE,
    data=replace(COURSE.data, columns={}),
    features=replace(COURSE.features, derived={}, numbers="auto", categories="auto"),
)
CAR_TARGET = COURSE.data.target


def find_recipe(name: str) -> Params:
    """The recipe that a user named."""
    if name not in RECIPES:
        raise InputError(f"there is no recipe '{name}'; {suggest(name, RECIPES)}")
    return RECIPES[name]


def fitted_to(method: Params, raw: RawTable) -> Params:
    """The course names the car table's columns. On any other table it takes those there are."""
    if method.features != COURSE.features or COURSE.data.columns.keys() <= raw.positions.keys():
        return method
    return ANY_TABLE if method is COURSE else replace(method, features=ANY_TABLE.features)


def last_recipe(text: bytes, current: Params) -> Params:
    """The one that params.yaml records. Version 0.1.0 recorded none: the fewest edits decide."""
    if (line := RECIPE_LINE.search(text)) and line[1].decode() in RECIPES:
        return RECIPES[line[1].decode()]
    return min(RECIPES.values(), key=lambda r: len([*changes(r.features, current.features)]))


def switch(decided: DataParams, text: bytes, current: Params, recipe: Params) -> DataParams:
    """What the last recipe imposed on the data goes with it, and the new recipe imposes its own.

    `text` is params.yaml, and `current` is what it says.
    """
    last = last_recipe(text, current).data
    own = {name: kind for name, kind in decided.columns.items() if last.columns.get(name) != kind}
    if decided.placeholders == last.placeholders or recipe.data.placeholders == "keep":
        decided = replace(decided, placeholders=recipe.data.placeholders)
    if decided.same_listing == last.same_listing:
        decided = replace(decided, same_listing=recipe.data.same_listing)
    date = "" if recipe in (COURSE, ANY_TABLE) else decided.date
    return replace(decided, columns=own | recipe.data.columns, date=date)
