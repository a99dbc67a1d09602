"""Delimited text: commas, semicolons, tabs, bars or spaces."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from vibdiag.data.cells import is_number
from vibdiag.data.decoding import read_lines
from vibdiag.data.formats import nanoedge
from vibdiag.data.limits import MAX_LINE
from vibdiag.data.rows import HEAD_ROWS, Numbered, tabulate
from vibdiag.data.table import NotARecording, Options, Table

SEPARATORS = ";\t|,"
SPACES = " "
ARDUINO_STAMP = " -> "  # its serial monitor puts this after the time
FORMATS = "Use delimited text, WAV, .npy, .mat, .xlsx, TDMS, UFF or Edge Impulse JSON."
WORD = re.compile(r"""(?:"[^"]*"|\S+)(?:\ [\[(][^\])]{0,20}[\])])?""")  # a name keeps its unit


def read(path: Path, options: Options) -> list[Table]:
    lines = read_lines(path)
    head = first_lines(lines)
    text = "".join(head)
    if len(re.findall("[\0-\x08\x0e-\x1a]", text)) > len(text) / 50:
        raise NotARecording(path, f"it is in a binary format that is not known. {FORMATS}")
    separator = _separator(head)
    lines = chain(head, lines)
    if ARDUINO_STAMP in text:
        lines = (line.replace(ARDUINO_STAMP, separator) for line in lines)
    table = tabulate(path, split(lines, separator), spaced=separator == SPACES)
    if table is None:
        raise NotARecording(path, "it has no table of numbers, nor the `file` and `label` of a manifest.")
    return [nanoedge.unfold(path, table, options)]


def first_lines(lines: Iterator[str]) -> list[str]:
    head, size = [], 0
    for line in lines:
        head.append(line)
        size += len(line)
        if len(head) == HEAD_ROWS or size > MAX_LINE // 4:
            break
    return head


def split(lines: Iterable[str], separator: str) -> Iterator[Numbered]:
    if separator == SPACES:
        return enumerate(map(_words, lines), 1)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return ((reader.line_num, [] if _is_spaces(row) else row) for row in reader)


def _is_spaces(row: list[str]) -> bool:
    return len(row) == 1 and not row[0].strip()


def _words(line: str) -> list[str]:
    if not re.search(r'[#%"(\[]', line):
        return line.split()
    line = re.sub(r"^([#%]+)\s+", r"\1", line)
    return [word.strip('"') for word in WORD.findall(line)]


def _separator(head: list[str]) -> str:
    """The one that leaves the largest share of numbers, below whatever heading there is."""
    lines = [line[:500] for line in head if re.search(r"\d", line)]
    lines = lines[len(lines) // 2 :][-100:]

    def share(separator: str) -> float:
        rows = [row for line in lines for _, row in split([line], separator)]
        if separator != SPACES and sum(len(row) > 1 for row in rows) <= len(rows) / 2:
            return 0
        filled = [cell for row in rows for cell in row if cell.strip()]
        return sum(map(is_number, filled)) / max(len(filled), 1)

    if _is_one_column_of_decimals(lines):
        return SPACES
    return max([*SEPARATORS, SPACES], key=share)


def _is_one_column_of_decimals(lines: list[str]) -> bool:
    """Lines such as 1,5 could be two whole numbers, but nobody writes -0 or 05 for one of those."""
    alike = [line for line in lines if re.fullmatch(r"\s*-?\d+(,\d+)?([eE][-+]?\d+)?\s*", line)]
    return len(alike) > 0.9 * len(lines) and any(re.search(r"-0,|,0\d", line) for line in alike)
