"""A file's tables to its recordings: channels chosen, the rate settled, and a cut at every gap."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from vibdiag.data import clock
from vibdiag.data.cells import without_unit
from vibdiag.data.channels import by_name, channel_names, listing, pick
from vibdiag.data.notices import notice
from vibdiag.data.recording import Recording, same_rate
from vibdiag.data.samples import Samples, SideBySide
from vibdiag.data.table import NotARecording, Options, Table, check_width
from vibdiag.data.timeline import Timeline, survey
from vibdiag.errors import InputError
from vibdiag_edge.limits import MAX_CHANNELS, MIN_WINDOW

NOT_SIGNALS = {"label", "class", "condition"}
NO_CLOCK = "If the stamps are only times of arrival, delete their column and give --rate HZ."


@dataclass(frozen=True)
class Column:
    table: Table
    position: int

    @property
    def name(self) -> str:
        return self.table.names[self.position]

    def read(self, first: int, count: int) -> np.ndarray:
        return self.table.samples.read(first, count)[:, self.position]


Clock = tuple[Column, np.ndarray]  # with its first values


def assemble(path: Path, tables: list[Table], options: Options) -> list[Recording]:
    tables = [table for table in tables if table.frames >= MIN_WINDOW or (table.clockless and table.frames)]
    check_width(path, sum(len(table.names) for table in tables))
    signals, clocks = _sort_columns(tables)
    if not signals:
        raise NotARecording(path, f"it has no column of {MIN_WINDOW} or more samples, other than time.")
    if clocks and all(clock.is_frequency(column.name) for column, _ in clocks):
        raise NotARecording(path, "it is a spectrum. Export the time waveform.")
    names, chosen = _choose(path, signals, options)
    table = chosen[0].table
    clocks = [c for c in clocks if (c[0].table.frames, c[0].table.group) == (table.frames, table.group)]
    rate, gaps = _timing(path, table, clocks, options.rate)
    whole = Recording(path, rate, names, table.frames, *_gather(chosen))
    if table.capture:
        return [whole.part(first, table.capture) for first in range(0, table.frames, table.capture)]
    if not len(gaps):
        return [whole]
    if not (stretches := list(_stretches(whole, gaps))):
        raise InputError(f"{path}: its time or index column is full of gaps. {NO_CLOCK}")
    notice(
        path,
        f"its time or index column has {len(gaps)} gap(s), the first {gaps[0, 0] / rate:g} s in. "
        "No window spans a gap.",
    )
    return stretches


def _sort_columns(tables: list[Table]) -> tuple[list[Column], list[Clock]]:
    signals, clocks = [], []
    for table in tables:
        head = table.samples.read(0, 0 if table.clockless else min(table.frames, 1 << 15))
        for position, name in enumerate(table.names):
            if not table.clockless and clock.is_clock(name, head[:, position]):
                clocks.append((Column(table, position), head[:, position]))
            elif without_unit(name).casefold() not in NOT_SIGNALS:
                signals.append(Column(table, position))
    return signals, clocks


def _choose(path: Path, signals: list[Column], options: Options) -> tuple[tuple[str, ...], list[Column]]:
    grouped = len({column.table.group for column in signals}) > 1
    names = channel_names([f"{c.table.group} {c.name}" if grouped else c.name for c in signals])
    asked = pick(path, names, options.channels) or by_name(names, options.preferred)
    positions = asked or range(len(names))
    chosen = [signals[position] for position in positions]
    if len({(column.table.frames, column.table.rate) for column in chosen}) > 1 or (grouped and not asked):
        described = [f"{name} ({c.table.frames} samples)" for name, c in zip(names, signals, strict=True)]
        raise InputError(
            f"{path} holds signals that differ in length, rate, sheet or group: {listing(described)}. "
            "Choose those that belong together with --channels."
        )
    if len(chosen) > MAX_CHANNELS:
        raise InputError(
            f"{path} has {len(chosen)} channels, over the limit of {MAX_CHANNELS}. Choose with --channels."
        )
    return tuple(names[position] for position in positions), chosen


def _gather(chosen: list[Column]) -> tuple[Samples, tuple[int, ...]]:
    """The chosen columns' tables as one, and where each column lies in it."""
    tables = list(dict.fromkeys(column.table for column in chosen))
    columns = [Column(table, position) for table in tables for position in range(len(table.names))]
    samples = SideBySide([table.samples for table in tables]) if len(tables) > 1 else tables[0].samples
    return samples, tuple(map(columns.index, chosen))


def _timing(path: Path, table: Table, clocks: list[Clock], given: float | None) -> tuple[float, np.ndarray]:
    """The rate, and the gaps that the best time column and the best index show."""
    best = {
        clock.is_index(column.name, head): column
        for column, head in sorted(clocks, key=lambda found: clock.merit(found[0].name, found[1]))
        if clock.is_telling(column.name, head)
    }
    timelines: dict[bool, Timeline] = {index: survey(c.read, table.frames) for index, c in best.items()}
    rate = table.rate
    if time := timelines.get(False):
        if not time.steady:
            raise InputError(
                f"{path}: its time runs backward, or its rate changes. Sort or split it. {NO_CLOCK}"
            )
        rate = clock.clock_rate(path, best[False].name, time, rate or given) or rate
    rate = given if rate is None else rate
    if rate is None:
        raise InputError(f"{path} does not give its sample rate. Give it with --rate HZ.")
    if not 1e-3 < rate < 1e9:
        raise InputError(
            f"{path} gives a sample rate of {rate:g} Hz, which cannot be right. Export it again."
        )
    if given and not same_rate(rate, given):
        notice(path, f"read at the {rate:g} Hz that it gives. --rate is only for files that give none.")
    gaps = np.concatenate([np.empty((0, 3)), *(timeline.gaps for timeline in timelines.values())])
    return float(rate), gaps[np.unique(gaps[:, 1], return_index=True)[1]]


def _stretches(whole: Recording, gaps: np.ndarray) -> Iterator[Recording]:
    first, lost = 0, 0.0
    for stop, resume, between in [*gaps, (whole.frames, whole.frames, 0)]:
        if stop - first >= MIN_WINDOW:
            yield replace(whole.part(first, int(stop) - first), start=(first + lost) / whole.rate)
        # A clock that starts again does not say how long it stood.
        first, lost = int(resume), lost + max(0, float(between - (resume - stop)))
