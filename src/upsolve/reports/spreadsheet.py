"""A report as one long CSV table: a line for each figure, for pandas or a pivot table."""

import csv
import io
from collections.abc import Sequence
from typing import Any

from upsolve.reports.tables import Row, Table


def as_csv(report: Row, tables: Sequence[Table]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(("feedback", "table", "row", "measure", "value", "low", "high", "n", "enough_data"))
    for table in tables:
        labels = [label for label in table.labels if label != "rank"]
        for row in table.rows:
            name = " / ".join(str(row[label]) for label in labels)
            for column in (column for column in table.columns if column not in labels):
                low, high = row["intervals"].get(column, (None, None))
                figure = (row.get(column), low, high, row["counts"].get(column), row.get("enough_data"))
                writer.writerow(map(_inert, (report["feedback"], table.title, name, column, *figure)))
    return text.getvalue()


def _inert(value: Any) -> Any:
    """A spreadsheet runs text that starts like a formula."""
    if not isinstance(value, str):
        return value
    value = " ".join(value.split())
    return f"'{value}" if value.startswith(("=", "+", "-", "@")) else value
