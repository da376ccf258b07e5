"""Do the final model's slow work that no λ changes, so that a new grid does not repeat it.

The course's recipe has none, and then not even NumPy is loaded.
"""

import msgspec

from carprice.base.params import FeatureParams, Params
from carprice.base.writes import write_json
from stages import common as io


class _PlanStart(msgspec.Struct):
    params: FeatureParams


def main(params: Params) -> None:
    drafts, features = [], io.read_json(io.PLAN, _PlanStart).params
    if features.robust or features.averages_unknowns:
        from carprice.data.store import load_table
        from carprice.members.ridge.plan import Plan
        from carprice.members.trees.booster import Boosters
        from carprice.training.draft import FinalRows, draft_models

        plan, boosters = io.read_json(io.PLAN, Plan), io.read_json(io.BOOSTERS, Boosters)
        rows = FinalRows.of(*map(load_table, (io.TRAIN, io.VAL, io.NEWEST)))
        drafts = draft_models(plan, boosters, rows, params.final)
    write_json(io.DRAFTS, drafts, indent=-1)


if __name__ == "__main__":
    io.run(main)
