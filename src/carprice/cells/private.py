"""Taking e-mail addresses out of a cell's text."""

import re

_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)*\.[^\W\d_]{2,}")


def scrub(text: str) -> str:
    """The text without its private parts."""
    return _EMAIL.sub(" ", text) if "@" in text else text
