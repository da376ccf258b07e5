"""The manual's commands and examples run, and its tables are whole."""

import re
import sys

import msgspec
import pytest

from carprice.base.params import Params
from projects import ROOT, Project, stages_run, write_sample

PAGES = sorted(
    page for folder in (".", "docs", "benchmarks") for page in (ROOT / folder).glob("*.md")
)
# `make` has installed this environment, this is `make test`, and tests/web starts the service.
RUN_ELSEWHERE = ("python3 -m venv", "pip install", "make test", "carprice serve")


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL
    )


def test_the_readmes_commands_and_the_python_examples(tmp_path):
    project = Project.from_repository(tmp_path / "clone")
    sample = project / "data/sample_cars.csv"  # a tenth of it, with the README's car, is quicker
    rows = sample.read_text().splitlines(keepends=True)
    sample.write_text("".join(row for n, row in enumerate(rows) if n < 1000 or "Trekekel" in row))
    project.set("trees.max_rounds", 20)
    project.commit()
    (project / ".venv/bin").mkdir(parents=True)
    (project / ".venv/bin/activate").touch()
    (project / ".venv/.installed").touch()
    for name, start in ("listings.csv", 0), ("new_listings.csv", 500):
        table = write_sample(tmp_path / name, start=start)
        table.write_text(table.read_text().replace("MSRP", "Price"))
    project.variables = {"HOME": str(tmp_path), "EDITOR": "sed -i.old s/100000/100/"}
    lines = "".join(blocks("README.md", "sh")).splitlines()
    script = "\n".join(line for line in lines if not line.startswith(RUN_ELSEWHERE))
    output = project.run("bash -e -c", script)

    assert re.search(r"^Price: \d+", output, re.MULTILINE)
    assert re.search(r"features\.top_k +100000 +100\n", output)
    assert re.search(r"^ +[\d,]+  Morvaro [Tt]rekekel, row \d+", output, re.MULTILINE)
    assert stages_run(output).count("featurize") == 3
    assert (tmp_path / "prices/priced.xlsx").stat().st_size
    project.run(f"{sys.executable} -c", "".join(blocks("docs/api.md", "python")))
    assert "Price: " in project.run("carprice predict --model my_model.json year=2016")


def test_every_param_and_metric_is_documented(trained):
    page = (ROOT / "docs/params.md").read_text()
    sections = msgspec.structs.fields(Params)
    keys = [key for section in sections for key in section.type.__struct_fields__]
    keys += [key for name in ("data", "val", "test") for key in trained.metrics(name)]
    keys += trained.metrics("test")["details"][0]
    assert [key for key in keys if not re.search(rf"[`.]{key}`", page)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
