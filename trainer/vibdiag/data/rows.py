"""Rows of text, from a file or a sheet, to a table of numbers, a batch at a time."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np

from vibdiag.data.cells import is_number, number
from vibdiag.data.clock import is_clock
from vibdiag.data.layout import Layout, Row, cell, find_layout, is_comment
from vibdiag.data.limits import MAX_COLUMNS, MAX_LINE_VALUES
from vibdiag.data.notices import notice
from vibdiag.data.samples import Spool
from vibdiag.data.table import Table
from vibdiag.errors import InputError
from vibdiag_edge.limits import MIN_WINDOW

HEAD_ROWS = 1000
BATCH_CELLS = 20_000
MOST_UNREADABLE = 0.05  # any more, and it is the way the numbers are written that was not understood

Numbered = tuple[int, Row]  # a row after its line number. A blank line has no cells.


def tabulate(path: Path, rows: Iterator[Numbered], group: str = "", spaced: bool = False) -> Table | None:
    """None if the rows hold no table. A sample that is missing or unreadable becomes NaN, in its place."""
    head = _batch(path, rows, HEAD_ROWS, 3 * BATCH_CELLS)
    filled = [(line, row) for line, row in head if row]
    layout = find_layout(path, [row for _, row in filled], spaced)
    if layout is None or layout.start == len(filled):
        return None
    first_line, first_row = filled[layout.start]
    head = [(first_line, first_row[: layout.width]), *(entry for entry in head if entry[0] > first_line)]
    parser = _Parser(layout, Spool(len(layout.columns)))
    for batch in chain([head], iter(lambda: _batch(path, rows, BATCH_CELLS, BATCH_CELLS), [])):
        parser.add(batch)
    if parser.frames * len(layout.columns) >= MIN_WINDOW:
        parser.report(path)
    return Table(layout.names, parser.spool, parser.frames, layout.rate, group)


def _batch(path: Path, rows: Iterator[Numbered], most_rows: int, most_cells: int) -> list[Numbered]:
    batch = []
    for entry in islice(rows, most_rows):
        batch.append(entry)
        most_cells -= len(entry[1])
        if most_cells <= 0:
            if len(entry[1]) > MAX_LINE_VALUES:
                raise InputError(
                    f"{path}, line {entry[0]}, is over the limit of {MAX_LINE_VALUES:,} values. "
                    "Save one sample per line."
                )
            break
    return batch


@dataclass
class _Tally:
    """Lines of one kind. They count once a good row follows, as a footer is no part of the signal."""

    count: int = 0
    pending: int = 0
    first: str = ""

    def add(self, where: str) -> None:
        self.pending += 1
        self.first = self.first or where

    def confirm(self) -> None:
        self.count, self.pending = self.count + self.pending, 0


class _Parser:
    def __init__(self, layout: Layout, spool: Spool) -> None:
        self.layout = layout
        self.spool = spool
        self.frames = 0  # up to the last good row
        self.timed: bool | None = None
        self.unreadable = _Tally()
        self.blank = _Tally()

    def add(self, batch: list[Numbered]) -> None:
        if self.timed is None:
            trial = np.array([self._values(row) for _, row in batch[:200] if any(row)], float)
            self.timed = any(map(is_clock, self.layout.names, trial.T[:MAX_COLUMNS]))
        try:
            self.spool.append(self._plain([row for _, row in batch]))
            self._confirm(self.spool.frames)
        except ValueError:
            self.spool.append(np.array(self._careful(batch), float))

    def report(self, path: Path) -> None:
        if self.unreadable.count > MOST_UNREADABLE * self.frames:
            raise InputError(
                f"{path}: {self.unreadable.count} rows are not numbers, from {self.unreadable.first}. "
                "Save one table, with plain numbers such as -1.25."
            )
        if self.unreadable.count:
            notice(
                path,
                f"{self.unreadable.count} row(s) could not be read, the first at {self.unreadable.first}. "
                "They count as lost samples.",
            )
        if self.blank.count and len(self.layout.columns) == 1:
            notice(path, f"{self.blank.count} blank line(s) passed over, the first at {self.blank.first}.")

    def _plain(self, rows: list[Row]) -> np.ndarray:
        """The quick way, for a batch of full rows. ValueError if it will not do."""
        if set(map(len, rows)) != {self.layout.width}:
            raise ValueError
        cells = np.array(rows, object)[:, self.layout.columns].ravel().tolist()
        joined = "\n".join(cells)
        if any(mark and mark in joined for mark in {"_", *self.layout.thousands}):
            raise ValueError
        if "," in joined:
            cells = joined.replace(",", ".").split("\n")
        return np.fromiter(map(float, cells), float).reshape(len(rows), len(self.layout.columns))

    def _careful(self, batch: list[Numbered]) -> list[list[float | None]]:
        frames: list[list[float | None]] = []
        for line, row in batch:
            empty = not "".join(row).strip()
            if not row:
                self.blank.add(f"line {line}")
            # Bare separators are a frame of missing samples, unless a clock can tell whether any is missing.
            if not row or is_comment(row) or (empty and self.timed):
                continue
            values = self._values(row)
            # Two lines have run together, or there is no telling which cell is missing.
            misfit = is_number(cell(row, self.layout.width)) or (
                self.layout.spaced and len(row) <= self.layout.columns[-1]
            )
            if misfit or None in values:
                wrong = ",".join(row) if misfit else cell(row, self.layout.columns[values.index(None)])
                self.unreadable.add(f"line {line} ({wrong[:40]!r})")
            if misfit or values[0] is None:
                values = [math.nan] * len(values)
            elif not empty:
                self._confirm(self.spool.frames + len(frames) + 1)
            frames.append(values)
        return frames

    def _values(self, row: Row) -> list[float | None]:
        return list(map(number, (cell(row, column) for column in self.layout.columns), self.layout.thousands))

    def _confirm(self, frames: int) -> None:
        self.frames = frames
        self.unreadable.confirm()
        self.blank.confirm()
