import re

import msgspec
import pytest
import yaml
from dvc.utils.hydra import apply_overrides
from dvc.utils.serialize import load_yaml
from msgspec.structs import replace

from carprice.app.project.params_file import BLANK, render
from carprice.app.project.recipes import COURSE, RECIPES
from carprice.base.params import Filter, parse_params
from carprice.cells.text import clean_name

ODD_NAMES = [
    "no", "on", "null", "2020", "1e5", "2024-01-31", "a:_b", "#", "it's", '"x"', "a\\b", "${x}",
    "cost_${", "???", "цена", "价格", "a.b", "[x]", "*", "-", "~", "😀", "a\x9bb",
]  # fmt: skip


@pytest.fixture(params=RECIPES)
def params(request):
    return replace(RECIPES[request.param], data=COURSE.data)


def test_every_key_is_written_and_reads_back(params):
    text = render(params, {}, BLANK)
    assert parse_params(text, "params.yaml") == params
    written, declared = yaml.safe_load(text), msgspec.to_builtins(params)
    assert written == declared


def test_comments_and_values_survive_set_param(params, tmp_path):
    path, text = tmp_path / "params.yaml", render(params, {"make": "48 values"}, BLANK).decode()
    path.write_text(text)
    settings = ["tune.lambda_grid=[1e-5,1]", "split.by=[make]", "features.numbers=[year]"]
    apply_overrides(path, [*settings, "features.top_k=7", "+data.filters.msrp.min=9"])
    assert re.findall("#.*", path.read_text()) == re.findall("#.*", text)
    changed = parse_params(path.read_bytes(), path.name)
    assert changed.tune.lambda_grid == [1e-5, 1]
    assert changed.data == replace(params.data, filters={"msrp": Filter(min=9)})


@pytest.mark.parametrize("name", ODD_NAMES)
def test_users_text_means_the_same_to_dvc_and_the_stages(name, tmp_path):
    path = tmp_path / "params.yaml"
    data = replace(COURSE.data, target=name, columns={name: "number"})
    text = render(replace(COURSE, data=data), {name: f"numbers in {name}\n"}, BLANK)
    assert render(parse_params(text, path.name), {}, text) == text
    path.write_bytes(text)
    for seed in (1, 2):
        apply_overrides(path, [f"split.seed={seed}"])
    for read in (load_yaml(path), msgspec.to_builtins(parse_params(path.read_bytes(), path.name))):
        assert clean_name(read["data"]["target"]) == name
        assert read["data"]["columns"] == {name: "number"}


EDITED = b"""# top\r
data:
  path: cars.csv  # beside a text
  target: msrp
  columns:
    make: category      # lined up
    gone: number  # numbers
    # after a column that goes
    year: category  # beside a kind
  filters:  # beside a block
    msrp:
      exclude: ["a #1"]  # inside a block
features:
  numbers: auto  # beside what becomes a list
  categories:
    - make  # inside a list
  # after a list
  top_k: 7  # beside a number
"""


def test_comments_survive_wherever_they_are():
    text = render(COURSE, {"make": "48 values"}, EDITED)
    assert parse_params(text, "params.yaml") == COURSE
    lines = text.decode().splitlines()
    for line in ("  top_k: 5  # beside a number", "    make: category      # lined up"):
        assert line in lines
    for comment in set(re.findall(rb"# [a-z ]+", EDITED)) - {b"# numbers"}:
        assert text.count(comment) == 1


def test_missing_keys_come_with_their_defaults_and_comments():
    params = parse_params(EDITED, "params.yaml")
    text = render(params, {}, EDITED)
    assert parse_params(text, "params.yaml") == params
    assert set(EDITED.splitlines()) <= set(text.splitlines())
    assert b"  robust: true  # give wild prices less weight\n" in text
    assert b"trees:\n  kind: boosting  # none, forest or boosting\n" in text
