"""Fill the report's template."""

import json
import math
from functools import partial
from pathlib import Path
from statistics import median
from unicodedata import category

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from carprice.app.report.axes import Axis
from carprice.app.report.findings import caveats, is_undercovered
from carprice.app.report.run import read_run
from carprice.base.errors import InputError
from carprice.base.writes import write_bytes


def write_report(project: Path, output: Path) -> None:
    """The report of the project's last run."""
    run = read_run(project)
    unit = run.model.schema.target.unit
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals["Axis"] = Axis
    templates.tests["undercovered"] = is_undercovered
    templates.filters |= {
        "money": partial(_money, unit=unit),
        "count": "{:,}".format,
        "percent": lambda share, digits=0: f"{share:,.{digits}%}",
        "spaced": lambda text: text.replace("_", " "),
        "exp": math.exp,
        "as_param": lambda value: json.dumps(value, ensure_ascii=False).replace('"', ""),
    }
    points = run.results["predictions"]
    html = templates.get_template("document.html").render(
        run.results,
        run=run,
        caveats=list(caveats(run)),
        median_miss=median(abs(point["predicted"] / point["actual"] - 1) for point in points),
        drivers=run.model.ranked(),
    )
    try:
        write_bytes(output, html.encode())
    except (OSError, ValueError):
        raise InputError(f"cannot write {output}; choose another file with --output") from None


def _money(amount: float, unit: str) -> str:
    number = f"{amount:,.{2 if amount < 100 else 0}f}"
    is_symbol = len(unit) == 1 and category(unit) == "Sc"
    return unit + number if is_symbol else f"{number} {unit}".strip()
