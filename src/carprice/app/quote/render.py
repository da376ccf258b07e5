"""An answer as HTML."""

from datetime import date
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from carprice.app.quote import charts
from carprice.app.quote.answer import Answer

TEMPLATES = Path(__file__).with_name("templates")


def templates(*more_folders: Path) -> Environment:
    """The quote's templates and any others. All text that they are given is escaped."""
    environment = Environment(
        loader=FileSystemLoader([*more_folders, TEMPLATES]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"charts": charts, "today": date.today}
    return environment


_TEMPLATES = templates()


def render_quote(answer: Answer) -> str:
    """One page that needs no other file."""
    return _TEMPLATES.get_template("quote.html").render(answer=answer)
