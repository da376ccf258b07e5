"""Refit on training plus validation rows, calibrate the ranges, and save the model.

After a time split, that model is only scored, and the shipped one learns the newest rows too.
"""

from carprice.base.params import Params
from carprice.base.writes import write_bytes
from carprice.data.store import load_table
from carprice.members.ridge.plan import Plan
from carprice.members.trees.booster import Boosters
from carprice.model.comparables import FILE_NAME, save_comparables
from carprice.model.migration import COMPARABLES_1
from carprice.model.ranges import NO_RANGE
from carprice.training.draft import Draft, FinalRows, draft_models
from carprice.training.final import train_final
from carprice.training.tune import Choice
from stages import common as io


def main(params: Params) -> None:
    rows = FinalRows.of(*map(load_table, (io.TRAIN, io.VAL, io.NEWEST)))
    drafts, choice = io.read_json(io.DRAFTS, list[Draft]), io.read_json(io.CHOICE, Choice)
    if not drafts:  # they are quick for this recipe
        plan, boosters = io.read_json(io.PLAN, Plan), io.read_json(io.BOOSTERS, Boosters)
        drafts = draft_models(plan, boosters, rows, params.final)
    *scored, model = train_final(drafts, choice, rows, params.final)
    write_bytes(io.SCORED, scored[0].content if scored else io.NO_MODEL)
    # The model comes last, so that a service which sees it also finds its comparables.
    save_comparables(io.MODEL.with_name(FILE_NAME), model, rows.every if scored else rows.both)
    model.save(io.MODEL)
    io.MODEL.with_name(COMPARABLES_1).unlink(missing_ok=True)  # they served the model just replaced
    print(f"Saved {io.MODEL}." if model.saved.ranges else f"Saved {io.MODEL}, with {NO_RANGE}.")


if __name__ == "__main__":
    io.run(main)
