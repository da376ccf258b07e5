import hashlib
import re
import socket
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pandas as pd
import pytest

from carprice.app.project import fetch
from carprice.base.params import Filter, parse_params
from projects import ROOT, Project, contents, write_sample
from tables import used_cars


@pytest.fixture
def project(carprice, tmp_path, monkeypatch):
    made = Project.from_repository(tmp_path / "repository")
    monkeypatch.chdir(made.path)
    return made


def params_of(project):
    return parse_params((project / "params.yaml").read_bytes(), "params.yaml")


def test_the_repository_holds_the_default_recipe_on_the_sample(carprice, project):
    shipped = (ROOT / "params.yaml").read_text()
    assert "features.top_k: 100000 -> 5" in carprice("use", "course").out
    course = (project / "params.yaml").read_text()
    carprice("use", "default")
    assert (project / "params.yaml").read_text() == shipped, "run `carprice use default`"
    assert "unchanged" in carprice("use", "default").out
    kept = {path.name: path.read_text() for path in project.path.glob("params.previous*")}
    assert kept == {"params.previous.yaml": shipped, "params.previous-2.yaml": course}
    assert project.run("git status --short") == ""


def test_decisions_about_the_table_outlive_a_switch(carprice, project):
    columns = params_of(project).data.columns | {"model": "text", "popularity": "ignore"}
    project.set("data.columns", columns)
    project.set("data.filters", {"msrp": {"min": 3000}})
    carprice("use", "default")
    assert params_of(project).data.columns == columns
    assert "data.columns.popularity: ignore -> number" in carprice("use", "course").out
    assert params_of(project).data.columns["model"] == "text"
    assert params_of(project).data.filters == {"msrp": Filter(min=3000)}
    assert params_of(project).data.placeholders == "keep"


@pytest.mark.parametrize("is_recorded", [True, False])
def test_only_kinds_that_a_recipe_imposed_go_with_it(carprice, project, is_recorded):
    def doors_after_use_default(old, new):
        path = project / "params.yaml"
        lines = path.read_text().replace(old, new).splitlines(keepends=True)
        path.write_text("".join(lines if is_recorded else lines[1:]))
        carprice("use", "default")
        return params_of(project).data.columns["number_of_doors"]

    carprice("use", "course")
    assert doors_after_use_default("  categories: [", "  categories: auto  # [") == "number"
    project.set("features.categories", ["make"])
    assert doors_after_use_default("doors: number", "doors: category") == "category"


def test_a_table_goes_under_dvc_and_never_over_another(carprice, project, tmp_path):
    project.set("features.top_k", 7)
    first = write_sample(tmp_path / "my cars.csv").read_bytes()
    carprice("use", "--data", tmp_path / "my cars.csv")
    second = write_sample(tmp_path / "my cars.csv", start=400).read_bytes()
    carprice("use", "--data", tmp_path / "my cars.csv")
    assert (project / "data/my_cars.csv").read_bytes() == first
    assert (project / params_of(project).data.path).read_bytes() == second
    assert params_of(project).features.top_k == 7
    project.commit()
    tracked = project.run("git ls-files data").split()
    assert tracked == ["data/my_cars-2.csv.dvc", "data/my_cars.csv.dvc", "data/sample_cars.csv"]


def test_another_table_is_drafted_if_it_fits_the_recipe(carprice, project, tmp_path):
    table = tmp_path / "flats.csv"
    rows = (f"{n},{'ab'[n % 2]},{30 + n % 17},{900 + n * 37 % 500}\n" for n in range(60))
    table.write_text("id,town,area,Rent\n" + "".join(rows))
    before = contents(project.path)
    for words, message in [
        (["default", "--data", table], "--target"),
        (["corse"], "did you mean 'course'?"),
        (["--data", "absent.csv"], "does not exist"),
        ([], "nothing to switch"),
    ]:
        assert message in carprice("use", *words, fails=True).err
    assert contents(project.path) == before

    (project / "params.yaml").write_text("data: [")
    assert "to start afresh" in carprice("use", "default", fails=True).err
    carprice("use", "default", "--data", table, "--target", "Rent")
    assert params_of(project).data.columns == {"id": "ignore", "town": "category", "area": "number"}
    assert (project / "params.previous.yaml").read_text() == "data: ["


def test_the_course_takes_the_columns_of_any_table(carprice, project, tmp_path):
    frame, prices = used_cars(200)
    frame.assign(rent=prices).to_csv(tmp_path / "other.csv", index=False)
    carprice("use", "course", "--data", tmp_path / "other.csv", "--target", "rent")
    params = params_of(project)
    assert (params.split.method, params.data.placeholders) == ("shuffle", "keep")
    assert (params.features.numbers, params.features.top_k) == ("auto", 5)
    assert "unchanged" in carprice("use", "course").out


def test_other_columns_are_named_and_reset_nothing(carprice, project, tmp_path):
    project.set("data.columns", params_of(project).data.columns | {"model": "text"})
    filters = {"msrp": {"min": 3000}, "engine_hp": {"max": 500}, "popularity": {"min": 2}}
    project.set("data.filters", filters)
    frame = pd.read_csv(write_sample(tmp_path / "next.csv")).drop(columns="Popularity")
    frame = frame.rename(columns={"Engine HP": "Leistung", "MSRP": "Amount"})
    frame.assign(colour=["red", "blue"] * 200).to_csv(tmp_path / "next.csv", index=False)
    printed = carprice("use", "--data", tmp_path / "next.csv", "--target", "Amount").out
    for line in ("leistung is read as engine_hp", "Missing columns: popularity", "New col.*colour"):
        assert re.search(line, printed)
    data = params_of(project).data
    assert data.filters == {"amount": Filter(min=3000), "engine_hp": Filter(max=500)}
    assert (data.columns["model"], data.renamed) == ("text", {"leistung": "engine_hp"})


def test_a_failure_of_dvc_undoes_the_switch(carprice, project, tmp_path):
    (project / "dvc.yaml").write_text("stages: [")
    error = carprice("use", "course", "--data", write_sample(tmp_path / "cars.csv"), fails=True).err
    assert "dvc add failed" in error
    assert (project / "params.yaml").read_bytes() == (ROOT / "params.yaml").read_bytes()
    assert not [*project.path.glob("data/cars*"), *project.path.glob("params.previous*")]


@pytest.fixture
def mirror(tmp_path):
    """The address of a loopback server for `tmp_path`."""

    class Quiet(SimpleHTTPRequestHandler):
        def log_message(self, *message):
            pass

    with HTTPServer(("127.0.0.1", 0), partial(Quiet, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_fetch_makes_the_table_the_data(carprice, project, mirror, tmp_path, monkeypatch):
    content = write_sample(tmp_path / "data.csv").read_bytes()
    monkeypatch.setattr(fetch, "SHA256", hashlib.sha256(content).hexdigest())
    printed = carprice("fetch", "--url", f"{mirror}/data.csv").out
    assert "data.path: data/sample_cars.csv -> data/cars_msrp.csv" in printed
    assert (project / "data/cars_msrp.csv").read_bytes() == content
    assert "unchanged" in carprice("fetch", "--url", f"{mirror}/not-asked-for").out


def test_a_failed_fetch_says_what_to_do_and_changes_nothing(carprice, project, mirror, tmp_path):
    write_sample(tmp_path / "other.csv")
    before = contents(project.path)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        for url, cause in [
            (f"http://127.0.0.1:{deaf.getsockname()[1]}/", "refused"),
            (f"{mirror}/absent.csv", "not found"),
            (f"{mirror}/other.csv", "SHA-256"),
        ]:
            error = carprice("fetch", "--url", url, fails=True).err
            assert cause in error
            assert "carprice use --data FILE" in error
    assert contents(project.path) == before


def test_the_checksum_is_the_real_tables(real_data):
    assert hashlib.sha256((real_data / "cars_msrp.csv").read_bytes()).hexdigest() == fetch.SHA256
