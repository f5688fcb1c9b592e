"""CSV in which text stays text."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from reconciler.text import visible


def csv_text(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(headings)
    writer.writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, str):
        # A spreadsheet would run it as a formula. Some also split a row at a semicolon or a tab.
        return re.sub(r"(^|[;\t])(?=\s*[=+@-])", r"\1'", visible(value))
    return f"{value:.6f}" if isinstance(value, float) else value
