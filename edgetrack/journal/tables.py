"""Visits as a table: text for people, CSV for spreadsheets and JSON Lines for programs."""

import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from datetime import datetime
from typing import Any, TextIO

from edgetrack.journal.visits import Visit
from edgetrack.outputs.text import as_json

Row = Mapping[str, Any]  # a column that it lacks stays empty

VISIT_COLUMNS = ("id", "duration", "label", "detail", "zones", "crossings", "reason", "path")
TEXT_WIDTHS = {"time": 19, "file": 24, "t": 8, "id": 5, "duration": 8, "label": 7, "reason": 8, "zones": 24}
# What a spreadsheet would run as a formula, or turn into a number, a date or a truth value.
_NOT_PLAIN_TEXT = re.compile(
    r"[\s\d=+@'\"(#$€£-]|[.,]\d|(true|false)$"
    r"|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(r?uary|ch|il|e|y|ust|t?ember|ober)?\W*\d[\d\W]*$",
    re.IGNORECASE,
)
_DATED_FILE = re.compile(r"\d[^;]*\.[a-zA-Z]\w*")  # as recorders name them; the extension keeps it text


def as_row(visit: Visit) -> dict[str, Any]:
    return asdict(visit) | {"crossings": [crossing._asdict() for crossing in visit.crossings]}


def write_json(rows: Iterable[Row], file: TextIO) -> None:
    file.writelines(as_json(row) + "\n" for row in rows)


def write_csv(rows: Iterable[Row], columns: Sequence[str], file: TextIO) -> None:
    writer = csv.writer(file)
    writer.writerow(columns)
    writer.writerows([_csv_cell(row, column) for column in columns] for row in rows)


def write_text(rows: Iterable[Row], columns: Sequence[str], file: TextIO) -> None:
    def write(cells: Iterable[str]) -> None:
        padded = (cell.ljust(TEXT_WIDTHS.get(column, 0)) for column, cell in zip(columns, cells, strict=True))
        print("  ".join(padded).rstrip(), file=file)

    write(columns)
    for row in rows:
        write(_cell(row, column) or "-" for column in columns)


def _cell(row: Row, column: str) -> str:
    if (value := row.get(column)) is None:
        return ""
    match column:
        case "time":  # local, in the one form that every spreadsheet takes for a date
            return f"{datetime.fromisoformat(value).astimezone():%Y-%m-%d %H:%M:%S}"
        case "t" | "duration":
            return f"{value:.1f}"
        case "zones":
            return ", ".join(value)
        case "crossings":
            return ", ".join(f"{crossing['line']} {crossing['direction']}" for crossing in value)
        case "path":
            return " ".join(f"({x:.3f} {y:.3f})" for x, y in value)
    return str(value)


def _csv_cell(row: Row, column: str) -> str:
    cell = _cell(row, column)
    if column in ("time", "path") or isinstance(row.get(column), int | float):
        return cell
    if column == "file" and _DATED_FILE.fullmatch(cell):
        return cell
    # Where the list separator is a semicolon, a spreadsheet starts a new cell after each one.
    return re.sub(r"(?<=;)(?=\s*[=+@\"-])", "'", f"'{cell}" if _NOT_PLAIN_TEXT.match(cell) else cell)
