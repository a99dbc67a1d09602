"""Finding the table in the first rows of a text file or a sheet."""

import operator
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from vibdiag.data.cells import GROUPED, is_number, number, thousands_mark, time_unit, without_unit
from vibdiag.data.notices import notice
from vibdiag.data.table import check_width
from vibdiag.errors import InputError
from vibdiag_edge.limits import MIN_WINDOW

Row = list[str]

UNIT = re.compile(
    r"|-|[\[(].*[\])]|m?g|m?v|volts?|counts?|lsb|[mμµu]?m|.*/s(ec)?(\^?2|²)?|.*:ss.*", re.IGNORECASE
)
HEADER_TAG = re.compile(r"\W+(headers?|fields|columns|names)\W*", re.IGNORECASE)
STATED_RATE = re.compile(
    r"\b(?:sampl(?:e|ing)[ _]?(?:rate|freq\w*)|fs|odr)[\s:=_]*[\[(]?(k?)(?:hz|s/s)?[\])]?[\s:=]*"
    r"(\d+(?:[.,]\d+)?(?:e[-+]?\d+)?)(?![.,]?\d| \d{3})\s*(?:(k?)(?:hz|s/s|sps)\b|$)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Layout:
    start: int  # the first row of samples
    width: int  # cells in a row of samples
    columns: list[int]  # the cells that hold numbers
    names: list[str]
    thousands: list[str]
    rate: float | None
    spaced: bool  # cells are words, so an empty one leaves no trace


def find_layout(path: Path, head: list[Row], spaced: bool) -> Layout | None:
    """None if these rows hold no table of numbers."""
    numeric = [row for row in head if any(map(is_number, row))]
    late = numeric[len(numeric) // 2 :][-100:]
    if not late:
        return None
    width = Counter(map(len, late)).most_common(1)[0][0]
    sure = {column for column in range(width) if _share(late, column) > 0.5}
    start = next((index for index in range(len(head)) if _starts(head[index : index + 4], sure)), None)
    if start is None:
        return None
    if _counts_columns(head[start]):
        start += 1
    body = [row for row in head[start:] if not is_comment(row)]
    columns = [column for column in range(width) if column in sure or _share(body[1:], column) > 0.05]
    header = _header(path, head[:start], width, columns, spaced)
    for column in sorted({*range(width)} - {*columns}):
        _check_unused(path, header[column], [cell(row, column) for row in body])
    texts = [[cell(row, column) for row in body] for column in columns]
    # A time of day becomes seconds.
    names = ["time (s)" if ":" in cell(late[0], column) else header[column] for column in columns]
    if any(names):
        check_width(path, len(names))
    # Where no number has a comma, one that turns up later can only group thousands.
    usual = "" if any("," in text for column in texts for text in column) else ","
    thousands = [thousands_mark(column) or usual for column in texts]
    return Layout(start, width, columns, names, thousands, _stated_rate(head[:start]), spaced)


def cell(row: Row, column: int) -> str:
    return row[column].strip() if column < len(row) else ""


def is_comment(row: Row) -> bool:
    return row[0].startswith(("#", "%", "//")) and number(row[0]) is None


def _check_unused(path: Path, name: str, cells: list[str]) -> None:
    """A column without numbers is left out, but not silently if it may bear on the signal."""
    if name and not any(cells):
        notice(path, f"column {name!r} is empty in the first rows, and is left out.")
    elif len(cells) >= MIN_WINDOW and sum(map(operator.ne, cells, cells[1:])) > 0.9 * len(cells):
        if len(set(cells)) <= len(cells) / 8:
            raise InputError(
                f"{path}: its rows take turns ({cells[0][:20]!r}, {cells[1][:20]!r}), as if each held one "
                "channel. Save it with a column for each channel."
            )
        notice(path, f"a column of text such as {cells[0][:40]!r} is left out.")


def _share(rows: list[Row], column: int) -> float:
    return sum(is_number(cell(row, column)) for row in rows) / max(len(rows), 1)


def _starts(rows: list[Row], columns: set[int]) -> bool:
    """Whether the first row holds samples, and is not a lone figure that more of the heading follows."""
    first, *following = ([cell(row, column) for column in columns] for row in rows)
    return (
        not is_comment(rows[0])
        and len(rows[0]) > len(columns) // 2
        and any(is_number(text) and text.strip("-") for text in first)  # dashes alone are units or a rule
        and None not in map(number, first)
        and all(
            is_comment(row) or any(map(is_number, cells)) or None not in map(number, cells)
            for row, cells in zip(rows[1:], following, strict=True)
        )
    )


def _counts_columns(row: Row) -> bool:
    """Whether this is the header 0,1,2 that pandas gives to unnamed columns."""
    cells = [text.strip() for text in row if text.strip()]
    return len(cells) > 1 and cells == list(map(str, range(len(cells))))


def _header(path: Path, above: list[Row], width: int, columns: list[int], spaced: bool) -> list[str]:
    """Each cell's name, with its unit: from the nearest row that names the columns."""
    units, passed = [""] * width, None
    for row in reversed(above[-40:]):
        if len(row) > width and HEADER_TAG.fullmatch(row[0]):
            row = row[1:]
        row = [row[0].lstrip("#%/ "), *row[1:]]
        cells = [cell(row, column)[:200] for column in range(width)]
        named = [cells[column] for column in columns]
        if not any(named) or (spaced and len(row) != width):
            continue
        if any(is_number(text) and not re.fullmatch(r"\d\d?", text) for text in named):
            passed = " ".join(row)
        elif all(map(_is_unit, named)):
            units = [text.strip("[]()") for text in cells]
        elif all(named[1:]) or sum(map(bool, named)) > len(named) / 2:
            if passed:
                notice(path, f"the row {passed[:40]!r} under the header is not taken for samples.")
            return [f"{name} ({unit})" if unit else name for name, unit in zip(cells, units, strict=True)]
        elif 1 < len(row) == width / 2 and not any(map(is_number, row)):
            raise InputError(
                f"{path} has {len(row)} names above rows of {width} numbers, so its commas seem to be both "
                "separators and decimal marks. Save it with semicolons, or with decimal points."
            )
    return [f"({unit})" if unit else "" for unit in units]


def _is_unit(text: str) -> bool:
    return bool(UNIT.fullmatch(without_unit(text))) or (text.isalpha() and time_unit(text) is not None)


def _stated_rate(above: list[Row]) -> float | None:
    for row in above:
        if match := STATED_RATE.search(" ".join(row)[:500].strip()):
            kilo = match[1] or match[3]
            if kilo or not any(grouped.fullmatch(match[2]) for grouped in GROUPED.values()):
                return float(match[2].replace(",", ".")) * (1000 if kilo else 1)
    return None
