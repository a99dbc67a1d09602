"""Local characteristic-scale decomposition (LCD) into intrinsic scale components (ISCs), and its features.

A baseline is straight between its knots, so what an ISC leaves behind is a polyline with far fewer corners
than the signal has samples. Each ISC is sifted from the corners alone, and is kept as (times, values).
"""

import math

from vibdiag_edge.compat import floats, interp, largest, np, ramp, smallest
from vibdiag_edge.fuzzy import fuzzy_entropy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from vibdiag_edge.channel import Channel
    from vibdiag_edge.compat import Array

    Polyline = tuple[Array, Array]

MAX_COMPONENTS = 8
SIFTS = 2
# A step below this share of the signal's range is level. Quantised samples tie often, and rounding must
# not be what breaks a tie, or a board would find other extrema than the trainer did.
LEVEL = 1e-6
_BLOCK = 640  # samples of every ISC held at a time


def extrema(x: "Array", level: float = 0.0) -> "Array":
    """Mark where x turns. Steps up to `level` make a plateau, which turns at its first sample."""
    turns = np.zeros(len(x), dtype=np.bool)
    steps = x[1:] - x[:-1]
    moves = abs(steps) > level
    rises = (steps > 0.0)[moves]
    if len(rises) > 1:
        rises[:-1] = rises[:-1] != rises[1:]
        rises[-1] = False
        turns[1:][moves] = rises
    return turns


def components(x: "Array") -> "Iterator[Array]":
    """Yield the ISCs of x, finest first. The residual is x minus their sum."""
    x = floats(x)
    for isc in _sift(x):
        yield _sampled(isc, 0, len(x))


def isc_svd_entropy(channel: "Channel") -> float:
    """-sum(p ln p), where p are the singular values of the matrix of ISCs, as shares of their sum."""
    iscs = _first(channel, MAX_COMPONENTS)
    if len(iscs) < 2:
        return 0.0
    squares = np.linalg.eig(_gram(iscs, len(channel.centred)))[0]
    values = [math.sqrt(square) for square in squares if square > 0]
    whole = sum(values)
    return -sum(value / whole * math.log(value / whole) for value in values)


def isc1_fuzzy_entropy(channel: "Channel") -> float:
    return _isc_fuzzy_entropy(channel, 1)


def isc2_fuzzy_entropy(channel: "Channel") -> float:
    return _isc_fuzzy_entropy(channel, 2)


def _isc_fuzzy_entropy(channel: "Channel", number: int) -> float:
    iscs = _first(channel, number)
    return fuzzy_entropy(_sampled(iscs[-1], 0, len(channel.centred))) if len(iscs) == number else 0.0


def _first(channel: "Channel", count: int) -> "list[Polyline]":
    """Up to `count` ISCs. None is sifted before a feature asks for it, or twice."""
    if "lcd" not in channel.cache:
        channel.cache["lcd"] = [], _sift(channel.centred)
    iscs, further = channel.cache["lcd"]
    if len(iscs) < count:
        for isc in further:
            iscs.append(isc)
            if len(iscs) == count:
                break
    return iscs[:count]


def _sift(rest: "Array") -> "Iterator[Polyline]":
    if len(rest) < 5:
        return
    level = LEVEL * float(largest(rest) - smallest(rest))
    times = ramp(0, len(rest), rest)
    for _ in range(MAX_COMPONENTS):
        isc, corners = rest, None
        for _ in range(SIFTS):
            turns = extrema(isc, level)
            at = times[turns]
            if len(at) < 3:
                break
            isc = isc - interp(times, at, _knots(at, isc[turns]))
            corners = turns if corners is None else corners | turns
        if corners is None:
            return
        rest = rest[corners] - isc[corners]
        yield times, isc
        times = times[corners]


def _knots(at: "Array", peaks: "Array") -> "Array":
    """Halfway between each extremum and the line through its neighbours. An end mirrors its one neighbour."""
    line = peaks[2:] - peaks[:-2]
    line *= at[1:-1] - at[:-2]
    line /= at[2:] - at[:-2]
    line += peaks[:-2]
    knots = np.concatenate((peaks[1:2], line, peaks[-2:-1]))
    knots += peaks
    knots *= 0.5
    return knots


def _sampled(isc: "Polyline", start: int, end: int) -> "Array":
    times, values = isc
    if times[0] == 0:  # only the first ISC has a corner at every sample
        return values[start:end]
    return interp(ramp(start, end, values), times, values)


def _gram(iscs: "list[Polyline]", length: int) -> "Array":
    """The ISCs' inner products, scaled to a trace of 1 because ulab's `eig` has an absolute tolerance."""
    gram = floats(np.zeros((len(iscs), len(iscs))), iscs[0][1])
    for start in range(0, length, _BLOCK):
        rows = [_sampled(isc, start, min(start + _BLOCK, length)) for isc in iscs]
        for i, row in enumerate(rows):
            for j in range(i + 1):
                gram[i, j] = gram[j, i] = gram[i, j] + np.dot(row, rows[j])
    return gram / np.trace(gram)
