"""Learn the vocabulary, fills, curves, crosses, penalties and row weights from training rows.

The market level of a dated table is learned from the validation rows too.
"""

from carprice.base.params import Params
from carprice.base.writes import write_json
from carprice.cells.text import printable
from carprice.data.schema import Schema
from carprice.data.store import load_table
from carprice.members.ridge.planning.learn import learn_plan
from stages import common as io


def main(params: Params) -> None:
    schema = io.read_json(io.SCHEMA, Schema)
    later = [load_table(io.VAL)] if schema.date else []
    train = load_table(io.TRAIN)
    plan = learn_plan(train, schema, params.features, later)
    write_json(io.PLAN, plan, indent=-1)
    write_json(io.TRUST, plan.learn_trust(train), indent=-1)
    columns = sum(block.size for block in plan.spec.blocks())
    print(f"{columns:,} columns, with {len(plan.spec.crosses)} crosses.")
    if plan.idle:
        print(
            f"{len(plan.idle):,} of the table's columns show no effect on the price, and are left "
            "out. A list in features.numbers or features.categories turns that off."
        )
    for name, way in plan.spec.directions().items():
        shown = printable(name)
        print(f"As {shown} rises, prices only go {way}. features.directions overrules that.")


if __name__ == "__main__":
    io.run(main)
