"""Fuzzy entropy in time linear in the signal's length.

Once its mean is removed, a template of two samples is one first difference and a template of three is
two of them. Both sums over all pairs of templates are therefore quadratic forms in one histogram of
successive differences, and follow from its power spectrum.
"""

import math

from vibdiag_edge.compat import floats, np, power_spectrum

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from vibdiag_edge.compat import Array

_WIDTH = 0.15  # templates at distance d are alike by exp(-d² / _WIDTH)
_CELL = 0.4  # of the histogram, in standard deviations
_SIDE = 32
_CELLS = _SIDE * _SIDE
_BLOCK = 1024  # templates counted at a time, which bounds the memory

_kernels: "list[Array]" = []


def fuzzy_entropy(x: "Array") -> float:
    """ln(pairs of alike templates of 2 samples / pairs of 3), for the standardised signal; 0 if it is flat.

    Templates lose their own mean, and are compared by Chebyshev distance (Chen et al., 2007).
    """
    x = floats(x)
    templates = len(x) - 2
    deviation = float(np.std(x)) if templates > 1 else 0.0
    if not deviation:
        return 0.0
    power = power_spectrum(_histogram(x, deviation), 1.0, _CELLS)
    if not _kernels:
        _kernels.extend(_kernel(distance) for distance in (_distance_of_two, _distance_of_three))
    # Each template has been paired with itself too. The floor is for a few samples with nothing alike.
    twos, threes = (max(float(np.dot(power, floats(kernel, x))) - templates, 0.01) for kernel in _kernels)
    return max(math.log(twos / threes), 0.0)


def _histogram(x: "Array", deviation: float) -> "Array":
    """Count the pairs of successive differences, row after row: the first picks the column.

    A quadratic spline spreads each over 3 x 3 cells. That blurs every pair alike, wherever it falls in its
    cell, so the kernels can undo it; and no rounding error can move a whole count.
    """
    counts = floats(np.zeros(_CELLS), x)
    for start in range(0, len(x) - 2, _BLOCK):
        block = x[start : start + _BLOCK + 2]
        place = block[1:] - block[:-1]
        place *= 1 / (_CELL * deviation)
        place += _SIDE / 2 - 1
        # Differences off the grid are so rare that pairs of them carry no weight.
        place = np.clip(place, 0.0, _SIDE - 2.001)
        cell = np.floor(place)
        index = np.array(cell[1:] * _SIDE + cell[:-1], dtype=np.uint16)
        place -= cell
        shares = _spline(place)
        for row in range(3):
            for column in range(3):
                part = np.bincount(index, weights=shares[row][1:] * shares[column][:-1])
                offset = row * _SIDE + column
                target = counts[offset : offset + len(part)]
                target += part
    return counts


def _spline(fraction: "Array") -> "tuple[Array, Array, Array]":
    """The shares of three neighbouring cells, by the quadratic B-spline."""
    last = fraction * fraction
    last *= 0.5
    first = last - fraction
    first += 0.5
    middle = 1.0 - first
    middle -= last
    return first, middle, last


def _distance_of_two(a: int, b: int) -> float:
    """Between templates whose first differences are `a` apart, and whose second are `b` apart."""
    return abs(a) / 2


def _distance_of_three(a: int, b: int) -> float:
    return max(abs(2 * a + b), abs(a - b), abs(a + 2 * b)) / 3


def _kernel(distance: "Callable[[int, int], float]") -> "Array":
    """The weights that turn the histogram's power spectrum into the summed likeness of all its pairs."""
    likeness, blur = np.zeros(_CELLS), np.zeros(_CELLS)
    for b in range(-_SIDE // 2, _SIDE // 2):
        for a in range(-6, 7):
            likeness[b * _SIDE + a] = math.exp(-((_CELL * distance(a, b)) ** 2) / _WIDTH)
    # Two quadratic splines blur a pair's distance by a quintic one.
    quintic = (1 / 120, 26 / 120, 66 / 120, 26 / 120, 1 / 120)
    for b in range(5):
        for a in range(5):
            blur[(b - 2) * _SIDE + a - 2] = quintic[a] * quintic[b]
    weights = _even_spectrum(likeness) / _even_spectrum(blur)
    weights *= 2 / _CELLS
    weights[0] /= 2
    return weights


def _even_spectrum(values: "Array") -> "Array":
    """The transform of an even sequence. Only magnitudes are portable, so it is lifted above zero first."""
    values[0] += 1.0
    return np.sqrt(power_spectrum(values, 1.0, _CELLS)) - 1.0
