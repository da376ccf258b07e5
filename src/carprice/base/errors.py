"""The one error that users are meant to read."""

from collections.abc import Iterable, Sequence

NAMED = 12  # sheets, files or columns in one message


class InputError(ValueError):
    """Bad input. The message gives the place, the cause and the remedy."""


class CarError(InputError):
    """Bad input in the car at position `row`, in the field with the cleaned name `name`."""

    def __init__(self, message: str, row: int = 0, name: str | None = None) -> None:
        super().__init__(message)
        self.row, self.name = row, name


def nearest(word: str, known: Iterable[str]) -> str | None:
    """The known spelling that `word` is most likely a slip for, if any."""
    from difflib import get_close_matches

    return next(iter(get_close_matches(word, list(known), n=1, cutoff=0.7)), None)


def suggest(word: str, known: Iterable[str]) -> str:
    """The remedy for an unknown name: its nearest match, or else the choices."""
    names = list(known)
    longer = [name for name in names if word in name.split("_")]  # `year` for `model_year`
    if match := nearest(word, names) or (len(longer) == 1 and longer[0]):
        return f"did you mean '{match}'?"
    return f"choose from {', '.join(names[:20])}{', ...' if len(names) > 20 else ''}"


def some_of(names: Sequence[str]) -> str:
    """The first few sheets, files or columns, for a message."""
    more = f" and {len(names) - NAMED:,} more" if len(names) > NAMED else ""
    return ", ".join(names[:NAMED]) + more
