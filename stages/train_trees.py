"""Grow the optional trees. When they are off, not even NumPy is loaded."""

from carprice.base.params import Params
from carprice.base.writes import write_json
from stages import common as io


def main(params: Params) -> None:
    boosters: object = {}
    val_logs = {}
    if params.trees.kind != "none":
        from carprice.data.store import load_table
        from carprice.members.ridge.plan import Plan
        from carprice.members.trees.fit import fit_trees

        plan = io.read_json(io.PLAN, Plan)
        trees = fit_trees(plan, load_table(io.TRAIN), load_table(io.VAL), params.trees)
        boosters, val_logs = trees.boosters, {n: v.tolist() for n, v in trees.val_logs.items()}
    write_json(io.BOOSTERS, boosters, indent=-1)
    write_json(io.TREE_LOGS, val_logs, indent=-1)


if __name__ == "__main__":
    io.run(main)
