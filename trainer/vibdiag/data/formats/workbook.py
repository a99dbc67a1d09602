"""Excel workbooks. Values are read as Excel last saved them; no formula or macro runs."""

import datetime
import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import openpyxl

from vibdiag.data.rows import Numbered, tabulate
from vibdiag.data.table import Options, Table, check_size


def read(path: Path, options: Options) -> list[Table]:
    return [table for title, rows in sheets(path) if (table := tabulate(path, rows, title))]


def sheets(path: Path) -> Iterator[tuple[str, Iterator[Numbered]]]:
    with zipfile.ZipFile(path) as archive:
        check_size(path, sum(member.file_size for member in archive.infolist()))
    with path.open("rb") as stream:
        with warnings.catch_warnings(action="ignore"):  # about styles and the like
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some exporters state them wrongly
            yield sheet.title, enumerate(map(_row, sheet.iter_rows(values_only=True)), 1)


def _row(values: tuple[Any, ...]) -> list[str]:
    row = list(map(_text, values))
    while row and not row[-1]:
        row.pop()
    return row


def _text(value: Any) -> str:
    if isinstance(value, datetime.timedelta):
        value = (datetime.datetime.min + abs(value)).time()
    return "" if value is None else str(value)
