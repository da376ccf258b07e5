"""`dvc plots` in a browser that has no network."""

import re

import pytest
from playwright.sync_api import expect

from carprice.app.project.template import with_offline_plots
from projects import Project, isolate, write_sample


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plots")
    with pytest.MonkeyPatch.context() as patch:
        isolate(patch, folder)
        Project(folder).run(
            "carprice init mine --target msrp --data", write_sample(folder / "t.csv")
        )
        project = Project(folder / "mine")
        project.run("carprice use course")
        project.repro()
        project.commit()
        yield project


def show(page, project, command):
    project.run(command)
    page.context.set_offline(True)
    page.goto((project / "dvc_plots/index.html").as_uri())


def test_every_plot_is_drawn_with_the_network_off(page, project):
    show(page, project, "dvc plots show")
    rows = project.metrics("test")["details"][0]["rows"]
    expect(page.locator("figure")).to_have_count(5)
    expect(page.locator("#Validation_RMSE_by_lambda polyline")).to_be_visible()
    expect(page.locator("#Residuals circle")).to_have_count(rows)
    expect(page.locator("#Predicted_against_actual circle")).to_have_count(rows)
    for name in ("Prices", "Prices_after_log1p"):
        expect(page.locator(f"#{name} polyline")).to_have_count(0)
        heights = page.locator(f"#{name} rect").evaluate_all(
            "all => all.map(b => b.getBBox().height)"
        )
        counts = [int(tip.split()[1]) for tip in page.locator(f"#{name} title").all_text_contents()]
        assert sum(counts) == project.metrics("data")["rows_kept"]
        assert heights == pytest.approx([n * max(heights) / max(counts) for n in counts], abs=0.01)

    # A row that is priced too high lies above the diagonal.
    sides = page.locator("#Predicted_against_actual").evaluate("""plot => {
        const ends = [...plot.querySelector("polyline").points], a = ends[0], b = ends.at(-1);
        return [...plot.querySelectorAll("circle")].map(dot => {
            const [actual, predicted] = dot.textContent.split(", ").map(Number);
            const line = a.y + (dot.cx.baseVal.value - a.x) * (b.y - a.y) / (b.x - a.x);
            return (predicted > actual) === (dot.cy.baseVal.value < line);
        });
    }""")
    assert sides == [True] * rows


def test_a_diff_has_a_colour_for_each_revision(page, project):
    project.run("git tag before")
    show(page, project, "dvc plots diff before HEAD")
    expect(page.locator("#Prices p span")).to_have_count(2)
    fills = page.locator("#Prices rect").evaluate_all("all => all.map(b => b.getAttribute('fill'))")
    assert len(set(fills)) == 2


def test_a_plot_of_another_kind_goes_to_vega(browser, project):
    project.run("dvc plots show --template smooth reports/lambda_curve.json")
    address, page = (project / "dvc_plots/index.html").as_uri(), browser.new_page(offline=True)
    page.route(re.compile("^https:"), lambda route: route.abort())
    page.goto(address)
    expect(page.locator("body")).to_contain_text("needs the network")
    stand_in = "window.vegaEmbed = place => place.append('drawn by the stand-in')"
    page.route(re.compile("^https:"), lambda route: route.fulfill(body=stand_in))
    page.goto(address)
    expect(page.locator("body")).to_contain_text("drawn by the stand-in")
    page.close()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"[core]\n  remote = a", b"[core]\n  remote = a\n[plots]\nOURS\n"),
        (b"[plots]\n  auto_open = true\n", b"[plots]\nOURS\n  auto_open = true\n"),
        (b"[plots]\n  html_template = mine.html\n", b"[plots]\n  html_template = mine.html\n"),
    ],
)
def test_an_upgrade_adds_the_page_and_keeps_the_users_settings(before, after):
    ours = b"    html_template = plots/offline.html"
    assert with_offline_plots(before) == after.replace(b"OURS", ours)
