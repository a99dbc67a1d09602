"""Local characteristic-scale decomposition (LCD) into intrinsic scale components (ISCs), and its features.

A baseline is straight between its knots, so what an ISC leaves behind is a polyline with far fewer corners
than the signal has samples. The next ISC is sifted from those corners alone. Arithmetic is done in place
where it can be: on a board, allocating an array costs more than filling it.
"""

import math

from vibdiag_edge.compat import floats, interp, largest, np, smallest
from vibdiag_edge.fuzzy import fuzzy_entropy
from vibdiag_edge.polyline import inner_products

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from vibdiag_edge.channel import Channel
    from vibdiag_edge.compat import Array
    from vibdiag_edge.polyline import Polyline

MAX_COMPONENTS = 8
SIFTS = 2
# A step below this share of the signal's range is level. Quantised samples tie often, and rounding must
# not be what breaks a tie, or a board would find other extrema than the trainer did.
LEVEL = 1e-6


def extrema(x: "Array", level: float = 0.0) -> "Array":
    """Mark where x turns. Steps up to `level` make a plateau, which turns at its first sample."""
    steps = x[1:] - x[:-1]
    rises = steps > level
    moves = rises | (steps < -level)
    del steps
    rises = rises[moves]
    turns = np.zeros(len(x), dtype=np.bool)
    if len(rises) > 1:
        reverses = np.zeros(len(rises), dtype=np.bool)
        all_but_last = reverses[:-1]
        all_but_last += rises[:-1] ^ rises[1:]
        turns[1:][moves] = reverses
    return turns


def components(x: "Array") -> "Iterator[Array]":
    """Yield the ISCs of x, finest first. The residual is x minus their sum."""
    x = floats(x)
    for times, values, _ in _decompose(x, {}):
        yield _sampled(times, values, len(x))


def isc_svd_entropy(channel: "Channel") -> float:
    """-sum(p ln p), where p are the singular values of the matrix of ISCs, as shares of their sum."""
    values = _singular_values(inner_products(_decompose(channel.centred, channel.cache)))
    shares = [value / sum(values) for value in values]
    return 0.0 - sum(share * math.log(share) for share in shares)


def isc1_fuzzy_entropy(channel: "Channel") -> float:
    """The fuzzy entropy of the first ISC; 0 if there is none."""
    return fuzzy_entropy(_component(channel, 0))


def isc2_fuzzy_entropy(channel: "Channel") -> float:
    """The fuzzy entropy of the second ISC; 0 if there is none."""
    return fuzzy_entropy(_component(channel, 1))


def _component(channel: "Channel", wanted: int) -> "Array":
    for index, (times, values, _) in enumerate(_decompose(channel.centred, channel.cache)):
        if index == wanted:
            return _sampled(times, values, len(channel.centred))
    return channel.centred[:0]


def _sampled(times: "Array", values: "Array", length: int) -> "Array":
    return values if len(times) == length else interp(_clock(length), times, values)


def _clock(length: int) -> "Array":
    """Any window's times fit 16 bits, which halves their memory. Only numpy meets a longer signal."""
    return np.arange(length, dtype=np.uint16 if length <= 65536 else np.uint32)


def _decompose(rest: "Array", cache: "dict[str, Any]") -> "Iterator[Polyline]":
    """Yield each ISC's corners as times and values, with a mask of the times that the next ISC keeps.

    Features share the first ISC, which costs as much as all the rest. A board has no room to keep more.
    """
    if len(rest) < 5:
        return
    level = LEVEL * float(largest(rest) - smallest(rest))
    times = _clock(len(rest))
    if "isc" not in cache:
        cache["isc"] = _sift(times, rest, level)
    for index in range(MAX_COMPONENTS):
        values, kept = _sift(times, rest, level) if index else cache["isc"]
        if kept is None:
            return
        kept[0] = kept[-1] = True
        yield times, values, kept
        times, rest = times[kept], rest[kept]
        rest -= values[kept]


def _sift(times: "Array", values: "Array", level: float) -> "tuple[Array, Array]":
    """Take baselines off, and mark their knots. With fewer than three extrema there is no baseline."""
    knots = None
    for _ in range(SIFTS):
        turns = extrema(values, level)
        at = times[turns]
        if len(at) < 3:
            break
        lowered = interp(times, at, _minus_baseline(at, values[turns]))
        lowered += values
        values = lowered
        knots = turns if knots is None else knots | turns
    return values, knots


def _minus_baseline(at: "Array", peaks: "Array") -> "Array":
    """Overwrite the extrema with minus the baseline there.

    The baseline is halfway between an extremum and the line through its neighbours. An end has one neighbour.
    """
    first, last = peaks[1], peaks[-2]
    line = peaks[2:] - peaks[:-2]
    line *= at[1:-1] - at[:-2]
    line /= at[2:] - at[:-2]
    line += peaks[:-2]
    inner = peaks[1:-1]
    inner += line
    peaks[0] += first
    peaks[-1] += last
    peaks *= -0.5
    return peaks


def _singular_values(rows: "list[list[float]]") -> "list[float]":
    """Up to a factor: ulab's `eig` has an absolute tolerance, so the matrix is scaled to a trace of 1."""
    if len(rows) < 2:
        return []
    gram = np.array([row + [later[index] for later in rows[index + 1 :]] for index, row in enumerate(rows)])
    return [math.sqrt(square) for square in np.linalg.eig(gram / np.trace(gram))[0] if square > 0]
