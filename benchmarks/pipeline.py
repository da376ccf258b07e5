"""Whole `dvc repro` runs, beside the pandas and scikit-learn baseline and CatBoost."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import awkward, workspace
from benchmarks.measure import Cost, heading, row, run, seconds_of, typical
from benchmarks.peers import PEERS
from benchmarks.tasks import real_table, rmse_log, tidy
from benchmarks.workspace import full_runs, set_param, synthetic_table, with_param
from carprice.base.params import TuneParams
from carprice.data.store import load_table

MILLION = 1_000_000
COLUMNS = "Work", "carprice", "Peer", "Ratio"


def _against(work: str, ours: Cost, peer: Cost) -> None:
    faster, memory = peer.seconds / ours.seconds, ours.gigabytes / peer.gigabytes
    row(work, ours, peer, f"{faster:.1f}× faster, {memory:.2f} of the memory")


def pipeline(scratch: Path) -> None:
    heading("The pipeline on the car table", *COLUMNS)
    cars = real_table("cars_msrp.csv")
    course, peer = workspace.project(scratch, "course", cars), workspace.baseline(scratch, cars)
    _against("`course`", *full_runs(course, peer, repeats=5))
    default = workspace.project(scratch, "default", cars)
    whole, edited = [], []
    for step in (0.2, 0.22, 0.24):  # each grid changes the chosen λ, so every later stage reruns
        whole += full_runs(default)
        set_param(default, "tune.lambda_grid", [step * 2**power for power in range(5)])
        edited.append(run(["dvc", "repro"], default))
        set_param(default, "tune.lambda_grid", TuneParams().lambda_grid)
    share = typical(edited).seconds / typical(whole).seconds
    row("`default`", typical(whole), "", "")
    row("`default`, after a grid edit", typical(edited), "", f"{share:.2f} of a whole run")


def million(scratch: Path) -> None:
    heading("`course` on large synthetic tables", *COLUMNS)
    table = synthetic_table(scratch, MILLION)
    course, peer = workspace.project(scratch, "course", table), workspace.baseline(scratch, table)
    folders = (
        *(course, peer),
        *(with_param(course, "features.top_k", 50), with_param(peer, "top_k", 50)),
        with_param(course, "tune.lambda_grid", np.geomspace(1e-5, 1e3, 100).tolist()),
    )
    plain, plain_peer, wide, wide_peer, grid = full_runs(*folders, repeats=5)
    _against("1M rows", plain, plain_peer)
    _against("1M rows, top-K 50", wide, wide_peer)
    row("1M rows, 100 values of λ", grid, "", f"{grid.seconds / plain.seconds - 1:+.0%} time")
    huge = workspace.project(scratch, "course", synthetic_table(scratch, 10 * MILLION))
    (cost,) = full_runs(huge)
    row("10M rows", cost, "", f"{cost.seconds / plain.seconds:.1f}× the time of 1M")
    for folder in (*folders, huge):
        shutil.rmtree(folder)


def default_million(scratch: Path) -> None:
    """CatBoost learns from the same training and validation rows, and only its fit is timed."""
    heading("`default` on 1M synthetic rows", "Model", "Cost", "Test RMSE")
    table = synthetic_table(scratch, MILLION)
    folder = workspace.project(scratch, "default", table)
    (cost,) = full_runs(folder)
    row("carprice", cost, _test_rmse(folder))
    inputs = tidy(pd.read_csv(table), "msrp")
    prices, is_test = inputs.pop("price"), np.zeros(MILLION, bool)
    is_test[load_table(folder / "data/interim/test.arrow").row_numbers - 2] = True
    fits = []
    seconds = seconds_of(
        lambda: fits.append(PEERS["catboost"](inputs[~is_test], np.log1p(prices[~is_test])))
    )
    error = rmse_log(prices[is_test], np.expm1(fits[0](inputs[is_test])))
    row("CatBoost", f"{seconds:.0f} s", f"{error:.4f}")


def commands(scratch: Path) -> None:
    heading(
        "Commands, with `default` trained on the same rows", "Command", "100,000 rows", "1M rows"
    )
    costs: dict[str, list[Cost]] = {}
    for rows in (MILLION // 10, MILLION):
        table = synthetic_table(scratch, rows)
        folder = workspace.trained(scratch, "default", table)
        for name, arguments in {
            "init": ["init", scratch / f"new_{rows}", "--data", table, "--target", "MSRP"],
            "predict FILE": ["predict", table],
            "explain": ["explain", "year=2015", "engine_hp=250"],
            "report": ["report"],
        }.items():
            costs.setdefault(name, []).append(run(["carprice", *arguments], folder))
    for name, found in costs.items():
        row(f"`{name}`", *found)


def shapes(scratch: Path) -> None:
    heading("`default` on awkward synthetic tables, whose noise is 0.1", "Table", "Cost", "RMSE")
    for name, make in {
        "1,000 columns, of which 15 matter": awkward.wide,
        "1,000 columns that all matter": awkward.dense,
        "1M houses on a map": awkward.houses,
        "1M distinct texts": awkward.distinct,
    }.items():
        table, folder = scratch / f"{make.__name__}.csv", scratch / make.__name__
        make().to_csv(table, index=False)
        run(["carprice", "init", folder, "--data", table, "--target", "price"], scratch)
        row(name, *full_runs(folder), _test_rmse(folder))


def _test_rmse(folder: Path) -> str:
    return f"{json.loads((folder / 'metrics/test.json').read_text())['rmse_log']:.4f}"
