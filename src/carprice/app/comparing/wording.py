"""A comparison as text for a terminal, or as Markdown for a pull request."""

import re
from collections.abc import Iterator

from carprice.app.comparing.comparison import Comparison
from carprice.app.tables import Rows, aligned, score_rows

SHOWN_DIFFERENCES = 20
BAR = "\N{DIVIDES}"  # a real one would end a table's cell, even in a code span
LEFT_OUT = {
    "fitted": "Test rows left out because a run was fitted on them or on a near copy",
    "filtered": "Test rows left out by a run's data.filters",
    "placeholder": "Test rows left out for a placeholder price",
}


def as_text(comparison: Comparison) -> Iterator[str]:
    """The verdict comes last, where a terminal or a log ends."""
    yield f"What differs from {comparison.old.name} to {comparison.new.name}:"
    yield from (f"  {line}" for line in _differences(comparison))
    for table in _tables(comparison):
        yield from ("", *aligned(table))
    yield from ("", *_remarks(comparison), comparison.sentence)


def as_markdown(comparison: Comparison) -> Iterator[str]:
    """The verdict comes first. Names and values from the table stay plain text."""
    yield from (f"**{_plain(comparison.sentence)}**", "", "What differs:", "")
    yield from (f"- {_plain(line)}" for line in _differences(comparison))
    for header, *rows in _tables(comparison):
        lines = [f"| {' | '.join(map(_plain, row))} |" for row in (header, *rows)]
        yield from ("", lines[0], "|---" + "|--:" * (len(header) - 1) + "|", *lines[1:])
    for remark in _remarks(comparison):
        yield from ("", _plain(remark))


def _differences(comparison: Comparison) -> list[str]:
    lines = comparison.differences or ["nothing in the params, the table or the code"]
    more = len(lines) - SHOWN_DIFFERENCES
    return lines[:SHOWN_DIFFERENCES] + [f"and {more} more, which --json lists"] * (more > 0)


def _tables(comparison: Comparison) -> Iterator[Rows]:
    old, new = comparison.old, comparison.new
    if old.scores and new.scores:
        yield score_rows([(old.name, old.scores), (new.name, new.scores)])
    rows = [
        [
            f"{s.by}: {s.segment}",
            f"{s.rows:,}",
            f"{s.old_rmse_log:.4f}",
            f"{s.new_rmse_log:.4f}",
            f"{s.change.percent:+.1f}%",
            "won" if s.verdict == "better" else "lost",
        ]
        for s in sorted(comparison.segments, key=lambda segment: -segment.change.percent)
        if s.verdict != "within chance"
    ]
    if rows:
        yield [["Segment", "Rows", old.name, new.name, "Change", ""], *rows]


def _remarks(comparison: Comparison) -> Iterator[str]:
    if segments := comparison.segments:
        level = sum(segment.verdict == "within chance" for segment in segments)
        yield f"Segments within chance: {level} of {len(segments)}."
    yield from (f"{LEFT_OUT[why]}: {rows:,}." for why, rows in comparison.left_out.items())
    yield from (f"Warning: {warning}" for warning in comparison.warnings)


def _plain(text: str) -> str:
    """A word that could be markup, a link, a mention or an emoji goes into a code span."""

    def quoted(word: re.Match[str]) -> str:
        is_live = re.search(r"[\\`*\[\]<>|~@#&$!]|:\S|www\.|(?<![^\W_])_|_(?![^\W_])", word[0])
        if not is_live or word[0] == "->":
            return word[0]
        fence = "`" * (1 + max(map(len, re.findall("`+", word[0])), default=0))
        pad = " " * (len(fence) > 1)
        return f"{fence}{pad}{word[0].replace('|', BAR)}{pad}{fence}"

    return re.sub(r"\S+", quoted, text.replace("`dvc repro`", "dvc repro"))
