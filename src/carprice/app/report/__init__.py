"""The HTML report: one file that needs no network and no script."""

from carprice.app.report.render import write_report

__all__ = ["write_report"]
