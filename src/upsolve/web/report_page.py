"""A report as one HTML file, with no script and nothing fetched."""

from pathlib import Path

import jinja2

from upsolve.reports.tables import Row, headline, tables_of
from upsolve.web.charts import charts_of


def as_html(report: Row, run_only: bool = False) -> str:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return templates.get_template("report.html").render(
        headline=headline(report, run_only), tables=tables_of(report, run_only), charts=charts_of(report, run_only)
    )
