"""Refit on training plus validation rows, calibrate the ranges, and save the model.

After a time split, that model is only scored, and the shipped one learns the newest rows too.
"""

from carprice.base.params import Params
from carprice.base.writes import write_bytes
from carprice.data.store import load_table
from carprice.data.table import concat
from carprice.members.ridge.plan import Plan
from carprice.members.trees.booster import Boosters
from carprice.model.comparables import FILE_NAME, save_comparables
from carprice.model.migration import COMPARABLES_1
from carprice.model.ranges import NO_RANGE
from carprice.training.final import train_final
from carprice.training.tune import Choice
from stages import common as io


def main(params: Params) -> None:
    train, val = load_table(io.TRAIN), load_table(io.VAL)
    plan, choice = io.read_json(io.PLAN, Plan), io.read_json(io.CHOICE, Choice)
    boosters, rows = io.read_json(io.BOOSTERS, Boosters), [train, val]
    model, scored = train_final(plan, boosters, choice, train, val, params.final), io.NO_MODEL
    if plan.market and params.final.refit_on_newest and (newest := load_table(io.NEWEST)):
        scored = model.content
        model = train_final(plan, boosters, choice, train, val, params.final, newest)
        rows.append(newest)
    write_bytes(io.SCORED, scored)
    # The model comes last, so that a service which sees it also finds its comparables.
    save_comparables(io.MODEL.with_name(FILE_NAME), model, concat(rows))
    model.save(io.MODEL)
    io.MODEL.with_name(COMPARABLES_1).unlink(missing_ok=True)  # they served the model just replaced
    print(f"Saved {io.MODEL}." if model.saved.ranges else f"Saved {io.MODEL}, with {NO_RANGE}.")


if __name__ == "__main__":
    io.run(main)
