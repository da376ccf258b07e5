import os
import re
from pathlib import Path

import pytest

from carprice.base.params import parse_params
from projects import Project, contents, write_sample


def listings(path, price):
    rows = [["Listing ID", "Shop", "Brand ${x}", "Mileage", "With Tax", "Price ${eur}"]]
    rows += [
        [n, "ours", "abc"[n % 3], f"{n * 7 % 50} km", f"{price(n)}0", price(n)]
        for n in range(1, 81)
    ]
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    return ["--data", path, "--target", "Price ${eur}"]


def test_init_explains_its_decisions_and_they_can_be_overruled(carprice, tmp_path):
    Path(os.environ["GIT_CONFIG_GLOBAL"]).write_text("")  # no identity
    table = tmp_path / "-l'été ${1} [x].csv"
    options = listings(table, lambda n: 1 if n == 5 else 9000 + n * 371 % 5000)
    printed = carprice("init", "new/my cars", *options).out
    for decision in (
        "listing_id +left out +an id",
        "shop +left out +the same in every row",
        "mileage +number +numbers in km",
        "with_tax +left out +gives the price away",
        "Leaks, .*: with_tax ",
        "Placeholders: 1 row is set aside, .* such as 1 ",
        "cd 'new/my cars'",
        "set user.name and user.email",
    ):
        assert re.search(decision, printed)
    project = Project(tmp_path / "new/my cars")
    assert project.run("git status --short") == ""
    assert project.run("git -c core.quotepath=off ls-files data") == "data/l_été_1_x_.csv.dvc\n"

    params = project / "params.yaml"
    assert "so not scored: 1." in project.run("dvc repro")
    assert project.metrics("test")["details"][0]["placeholders"] == 1
    params.write_text(params.read_text().replace("placeholders: auto", "placeholders: keep"))
    project.run_stages("clean", "clean")
    assert project.metrics("data")["rows_kept"] == 80


def test_an_ambiguous_number_is_settled_by_an_option(carprice, tmp_path):
    table = tmp_path / "cars.csv"
    rows = (f"{'abc'[n % 3]};{10 + n * 7 % 30},500\n" for n in range(60))
    table.write_text("brand;price\n" + "".join(rows))
    command = ["init", "cars", "--data", table, "--target", "price"]
    assert "--decimal-mark" in carprice(*command, fails=True).err
    carprice(*command, "--decimal-mark", "comma")
    params = parse_params((tmp_path / "cars/params.yaml").read_bytes(), "params.yaml")
    assert params.data.decimal_marks == {"price": "comma"}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["."], "is not an empty folder"),
        (["new/.."], "is not an empty folder"),
        (["cars.csv"], "is not an empty folder"),
        (["new", "--data", "cars.csv"], "--target"),
        (["new", "--data", "cars.csv", "--target", "mrsp"], "did you mean 'msrp'?"),
        (["new", "--data", "absent.csv", "--target", "msrp"], "does not exist"),
        (["new", "--data", "tiny.csv", "--target", "msrp"], "at least 20"),
        (["new", "--data", "bare.csv", "--target", "msrp"], "no rows"),
        (["new", "--data", "cars.csv", "--target", "make"], "not a price"),
    ],
)
def test_a_refusal_touches_nothing(carprice, tmp_path, words, message):
    for name, rows in (("cars.csv", 100), ("tiny.csv", 8), ("bare.csv", 0)):
        write_sample(tmp_path / name, rows)
    before = contents(tmp_path)
    assert message in carprice("init", *words, fails=True).err
    assert contents(tmp_path) == before
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize("folder", ["new/deep", "empty"])
def test_a_late_failure_leaves_nothing_half_made(carprice, tmp_path, monkeypatch, folder):
    (tmp_path / "empty").mkdir()
    monkeypatch.setenv("PATH", "")
    assert "install git" in carprice("init", folder, fails=True).err
    assert list(tmp_path.rglob("*")) == [tmp_path / "empty"]
