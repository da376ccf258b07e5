"""Divide the rows into training, validation and test."""

from carprice.base.params import Params
from carprice.data.split import split_rows
from carprice.data.store import load_table, save_table
from stages import common as io


def main(params: Params) -> None:
    table = load_table(io.CLEAN)
    parts = split_rows(table, params.split)
    for path, rows in zip((io.TRAIN, io.VAL, io.TEST), parts, strict=True):
        save_table(path, table.take(rows))
    save_table(io.NEWEST, table.take(parts[-1] if params.split.method == "time" else slice(0)))
    print("{:,} training, {:,} validation and {:,} test rows.".format(*map(len, parts)))


if __name__ == "__main__":
    io.run(main)
