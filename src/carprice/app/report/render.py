"""Fill the report's template."""

import json
import math
from datetime import date
from functools import partial
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from carprice.app.report import market
from carprice.app.report.axes import Axis
from carprice.app.report.findings import alarms, caveats
from carprice.app.report.run import FinishedRun
from carprice.app.report.study import study
from carprice.base.errors import InputError
from carprice.base.writes import write_bytes
from carprice.data.display import percent, rounded
from carprice.model import PriceModel
from carprice.training.tune import edge_warning


def write_report(project: Path, output: Path) -> list[str]:
    """Write the report of the project's last run, and return the warnings at its top."""
    run = FinishedRun(project)
    found, saved, today = study(run), run.model.saved, date.today()
    warnings, curve = list(alarms(run, found)), run.results["val"]["curve"]
    document = _templates(run.model).get_template("document.html")
    html = document.render(
        run.results,
        run=run,
        details=run.details,
        level=run.details["range_level"],
        study=found,
        alarms=warnings,
        caveats=list(caveats(run)),
        index=market.index(saved.market) if saved.market else None,
        short_grid=edge_warning({point["lambda"]: point["rmse_log"] for point in curve}),
        today=f"{today.day} {today:%B %Y}",
    )
    try:
        write_bytes(output, html.encode())
    except (OSError, ValueError):
        raise InputError(f"cannot write {output}; choose another file with --output") from None
    return [" ".join(warning) for warning in warnings]


def _templates(model: PriceModel) -> Environment:
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals |= {"Axis": Axis, "shown": partial(_shown, model)}
    templates.filters |= {
        "money": model.display.money,
        "label": model.display.label,
        "change": percent,
        "part_of": partial(_part_of, model),
        "month": market.month,
        "count": "{:,}".format,
        "percent": lambda share, digits=0: f"{share:,.{digits}%}",
        "decimals": lambda number, digits: f"{number:z.{digits}f}".replace("-", "−"),
        "listed": lambda names: " and ".join(filter(None, [", ".join(names[:-1]), names[-1]])),
        "as_param": _as_param,
    }
    return templates


def _as_param(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str).replace('"', "")


def _part_of(model: PriceModel, share: float, price: float) -> str:
    """A share of a price as money with its sign, to no finer a digit than the price's fourth."""
    amount = round(float(share * price), 3 - math.floor(math.log10(price)))
    return model.display.change(rounded(amount))


def _shown(model: PriceModel, name: str, cleaned: str) -> str:
    """A value of reports/worst_misses.json in the table's own spelling."""
    kind = model.schema.kinds[name]
    if cleaned == "missing":
        return model.display.value(name, "")
    if kind == "date":
        return cleaned
    return model.display.value(name, float(cleaned) if kind == "number" else cleaned)
