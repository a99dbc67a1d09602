"""Time and index columns: which they are, and what rate they give."""

from pathlib import Path

import numpy as np

from vibdiag.data.cells import SECONDS, time_unit, without_unit, words
from vibdiag.data.notices import notice
from vibdiag.data.recording import same_rate
from vibdiag.data.table import round_rate
from vibdiag.data.timeline import Timeline
from vibdiag.errors import InputError

TIME_WORDS = {"time", "timestamp", "datetime", "elapsed", "epoch", "zeit", "temps", "tiempo", "tempo", "tijd"}
INDEX_WORDS = {"index", "idx", "date", "year", "month", "day", "seq", "sequence", "counter", "row"}
UNITS = (1.0, 1e-3, 1e-6, 1e-9)
LOWEST_RATE, HIGHEST_RATE = 20, 200_000  # what a time column with no unit may be taken to mean
RARE_RATE = 96_000  # ...though above this, the reading a thousand times lower is far likelier


def is_clock(name: str, values: np.ndarray) -> bool:
    """Whether a column counts time or samples. Its values decide: `X105_DE_time` is a signal."""
    if "".join(words(without_unit(name))) in TIME_WORDS | INDEX_WORDS:
        return True
    values = values[np.isfinite(values)]
    rises, falls = _moves(values)
    if not falls and len(values) and (_names_time(name) or values[0] > 1e9):
        return True
    if not falls and rises and values[-1] - values[0] == rises:  # whole seconds, in a short file
        return True
    return max(rises, falls) >= max(8, 10 * min(rises, falls))


def is_telling(name: str, values: np.ndarray) -> bool:
    """Whether a clock can be believed. A column that creeps up under another name may be a temperature."""
    return _names_time(name) or values[0] > 1e9 or max(_moves(values)) > len(values) / 100


def is_frequency(name: str) -> bool:
    return any(word in ("hz", "khz", "cpm") or word.startswith("freq") for word in words(name))


def is_index(name: str, values: np.ndarray) -> bool:
    """Whether a clock counts samples, not time."""
    if _names_time(name):
        return False
    return bool(INDEX_WORDS.intersection(words(name))) or np.mean(values[1:] == values[:-1] + 1) > 0.5


def merit(name: str, values: np.ndarray) -> tuple[int, bool]:
    """Of several clocks, the finest is best, and then one that gives its unit."""
    return _moves(values)[0], time_unit(name) is not None


def clock_rate(path: Path, name: str, timeline: Timeline, given: float | None) -> float | None:
    """The rate that a time column shows. `given` settles its unit if the file does not."""
    if timeline.step is None:
        return None
    rates = {unit: round_rate(1 / (timeline.step * unit), timeline.doubt) for unit in {*SECONDS.values()}}
    if unit := time_unit(name):
        return rates[unit]
    likely = [unit for unit in UNITS if LOWEST_RATE <= rates[unit] <= HIGHEST_RATE]
    likely = [unit for unit in likely if 1e9 < timeline.origin * unit < 4e9] or likely  # Unix time
    if given:
        agreeing = (rates[unit] for unit in UNITS if same_rate(rates[unit], given))
        return next(agreeing, rates[1.0] if likely == [1.0] and (_names_time(name) or not name) else None)
    if words(name) == ["timestamp"] and timeline.step >= 1 and 1e-3 in likely:
        return rates[1e-3]  # as Edge Impulse has it
    if len(likely) == 1:
        return rates[likely[0]]
    symbols = {unit: symbol for symbol, unit in SECONDS.items() if symbol in ("s", "ms", "μs", "ns")}
    readings = ", ".join(f"{rates[unit]:g} Hz if in {symbols[unit]}" for unit in likely or UNITS[:2])
    if likely and rates[likely[1]] > RARE_RATE:
        unit = likely[0]
        notice(path, f"its time has no unit, and is taken as {symbols[unit]}. If that is wrong, give --rate.")
        return rates[unit]
    raise InputError(f"{path}: its time column has no unit ({readings}). Give the rate with --rate HZ.")


def _names_time(name: str) -> bool:
    parts = words(name)
    return (
        bool(TIME_WORDS.intersection(parts)) or parts[:1] == ["t"] or any(part in SECONDS for part in parts)
    )


def _moves(values: np.ndarray) -> tuple[int, int]:
    return int(np.sum(values[1:] > values[:-1])), int(np.sum(values[1:] < values[:-1]))
