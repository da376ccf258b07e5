import re

import msgspec
import pytest
import yaml
from dvc.utils.hydra import apply_overrides
from dvc.utils.serialize import load_yaml
from msgspec.structs import replace

from carprice.app.project.params_file import render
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
    text = render(params, {})
    assert parse_params(text, "params.yaml") == params
    written, declared = yaml.safe_load(text), msgspec.to_builtins(params)
    assert written == declared
    assert max(map(len, text.splitlines())) <= 100


def test_comments_and_values_survive_set_param(params, tmp_path):
    path, text = tmp_path / "params.yaml", render(params, {"make": "48 values"})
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
    path.write_bytes(render(replace(COURSE, data=data), {name: f"numbers in {name}\n"}).encode())
    for seed in (1, 2):
        apply_overrides(path, [f"split.seed={seed}"])
    for read in (load_yaml(path), msgspec.to_builtins(parse_params(path.read_bytes(), path.name))):
        assert clean_name(read["data"]["target"]) == name
        assert read["data"]["columns"] == {name: "number"}
