"""The page for the car that an address holds. Its script asks for it again as fields change."""

from collections.abc import Iterable
from pathlib import Path

from carprice.app.quote.answer import Answer, reworded
from carprice.app.quote.render import TEMPLATES, templates
from carprice.app.service.served import ServedModel
from carprice.base.errors import CarError

PAGE = Path(__file__).with_name("page")
# Stated here, because the system's table of types may call a script plain text.
STATIC = {
    "answer.css": (TEMPLATES / "answer.css", "text/css"),
    "page.css": (PAGE / "static/page.css", "text/css"),
    **{
        name: (PAGE / "static" / name, "text/javascript")
        for name in ("page.js", "suggestions.js", "spreadsheet.js")
    },
}
_TEMPLATES = templates(PAGE)


def answer_for(
    served: ServedModel, car: dict[str, str], with_records: bool
) -> tuple[Answer | None, dict[str, str]]:
    """The answer, or else what is wrong by field, with "" for the car as a whole."""
    try:
        parsed = served.model.parser.parse_records([car])
    except CarError as error:
        name = error.name if error.name in served.appraiser.order else ""
        return None, {name or "": reworded(str(error), name or "", served.model.display)}
    is_empty = not car.keys() - {served.model.schema.target.name}
    return None if is_empty else Answer(served.appraiser, parsed, with_records), {}


def render_page(served: ServedModel, query: Iterable[tuple[str, str]], with_records: bool) -> str:
    """The form as it was filled in, and its answer."""
    car = served.form.car(query)
    answer, errors = answer_for(served, car, with_records)
    return _TEMPLATES.get_template("page.html").render(
        model=served.model,
        form=served.form,
        car=car,
        answer=answer,
        errors=errors,
        is_withheld=bool(served.comparables) and not with_records,
    )
