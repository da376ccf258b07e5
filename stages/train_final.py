"""Refit on training plus validation rows, calibrate the ranges, and save the model."""

from carprice.base.params import Params
from carprice.data.schema import Schema
from carprice.data.store import load_arrays, load_table
from carprice.data.table import concat
from carprice.members.ridge.plan import Plan
from carprice.members.trees.boosters import SavedBooster
from carprice.model.comparables import FILE_NAME, save_comparables
from carprice.model.price_model import NO_RANGE
from carprice.training.final import train_final
from carprice.training.tune import Choice, HeldOut
from stages import common as io


def main(params: Params) -> None:
    train, val = load_table(io.TRAIN), load_table(io.VAL)
    model = train_final(
        io.read_json(io.SCHEMA, Schema),
        io.read_json(io.PLAN, Plan),
        io.read_json(io.BOOSTERS, list[SavedBooster]),
        io.read_json(io.CHOICE, Choice),
        train,
        val,
        HeldOut(**load_arrays(io.HELD_OUT)),
        params.final,
    )
    # The model comes last, so that a service which sees it also finds its comparables.
    save_comparables(io.MODEL.with_name(FILE_NAME), model, concat([train, val]))
    model.save(io.MODEL)
    print(f"Saved {io.MODEL}." if model.saved.ranges else f"Saved {io.MODEL}, with {NO_RANGE}.")


if __name__ == "__main__":
    io.run(main)
