"""Fuzzy entropy in time linear in the signal's length.

Once its mean is removed, a template of two samples is one step of the signal, and a template of three is
two steps. Both sums over all pairs of templates are therefore quadratic forms in one histogram of successive
steps, and follow from its power spectrum.
"""

import math

from vibdiag_edge.compat import fft_input, fft_power, floats, np, ramp, total

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vibdiag_edge.compat import Array

_WIDTH = 0.15  # templates at distance d are alike by exp(-d² / _WIDTH)
_FEW = 64  # so few samples would not average out the histogram's errors, and are paired one by one
_CELL = 0.165  # in standard deviations
_SIDE = 64
_CELLS = _SIDE * _SIDE
# The histogram wraps around. Steps are cut short of a whole turn, where they would fall on the common ones.
_REACH = 42


def fuzzy_entropy(x: "Array") -> float:
    """ln(likeness of the templates of 2 samples / that of the templates of 3), each summed over all pairs.

    The signal is standardised, and templates lose their own mean (Chen et al., 2007). A flat signal gives 0.
    """
    x = floats(x)
    deviation = float(np.std(x)) if len(x) > 3 else 0.0
    if not deviation:
        return 0.0
    twos, threes = (_by_pairs if len(x) <= _FEW else _by_histogram)(x, deviation)
    return max(math.log(twos / threes), 0.0)


def _likeness(a: "Array", b: "Array") -> "tuple[Array, Array]":
    """Of templates of 2 and of 3 samples, whose first steps differ by `a` and whose second differ by `b`."""
    two = a / 2
    three = np.maximum(np.maximum(abs(a + a + b), abs(a + b + b)), abs(a - b)) / 3
    return np.exp(two * two / -_WIDTH), np.exp(three * three / -_WIDTH)


def _by_pairs(x: "Array", deviation: float) -> "tuple[float, float]":
    steps = (x[1:] - x[:-1]) / deviation
    twos = threes = 1e-30  # single precision can lose all the likeness of a few unlike templates
    for lag in range(1, len(steps) - 1):
        apart = steps[lag:] - steps[:-lag]
        two, three = _likeness(apart[:-1], apart[1:])
        twos += float(total(two))
        threes += float(total(three))
    return twos, threes


def _by_histogram(x: "Array", deviation: float) -> "tuple[float, float]":
    counts, blur = _histogram(x, deviation)
    power = fft_power(counts)
    # Boosting the high frequencies undoes the blur, along each of the histogram's two axes.
    boost = 1 + 2 * blur - 2 * blur * np.cos(ramp(0, _SIDE, x) * (2 * math.pi / _SIDE))
    half = _SIDE // 2
    twos = np.dot(power[::_SIDE] * _TWOS, boost[:half])
    power *= _THREES
    power = power.reshape((half, _SIDE))
    # The right half of a row holds negative frequencies, which belong with the next row.
    threes = np.dot(np.dot(power[:, :half], boost[:half]), boost[:half])
    threes += np.dot(np.dot(power[:, half:], boost[half:]), boost[1 : half + 1])
    themselves = len(x) - 2
    return float(twos) - themselves, float(threes) - themselves


def _histogram(x: "Array", deviation: float) -> "tuple[Array, float]":
    """Count successive steps, row after row: the first of the two picks the column.

    Each is shared among the four cells around it, so that no rounding error can move a whole count. The
    variance that this adds, in cells², is returned too.
    """
    cells, above = _cells(x, deviation)
    counts = fft_input(_CELLS, x)
    first, second = above[:-1], above[1:]
    # One array takes the four corners' shares in turn: a board has no room for more.
    shares = first * second
    _count(counts, cells, shares, _SIDE + 1)
    shares *= -1.0
    shares += first  # first (1 - second)
    _count(counts, cells, shares, 1)
    shares -= first
    shares += second  # (1 - first) second
    _count(counts, cells, shares, _SIDE)
    shares *= -1.0
    shares -= first
    shares += 1.0  # (1 - first) (1 - second)
    _count(counts, cells, shares, 0)
    return counts, float(total(above) - np.dot(above, above)) / len(above)


def _cells(x: "Array", deviation: float) -> "tuple[Array, Array]":
    """The cell of each two successive steps, and how far into its cell each step lies."""
    place = x[1:] - x[:-1]
    place *= 1 / (_CELL * deviation)
    place = np.minimum(place, _REACH)
    place += _REACH + 0.25
    place = np.maximum(place, 0.25)
    columns = np.array(np.floor(place), dtype=np.uint16)
    place -= columns
    cells = columns[1:] * _SIDE
    cells += columns[:-1]
    return cells & (_CELLS - 1), place


def _count(counts: "Array", cells: "Array", shares: "Array", offset: int) -> None:
    sums = np.bincount(cells, weights=shares, minlength=_CELLS)
    ahead = counts[offset:]
    ahead += sums[: _CELLS - offset]
    if offset:
        wrapped = counts[:offset]
        wrapped += sums[-offset:]


def _spectral_weights() -> "tuple[Array, Array]":
    """What each bin of the histogram's power spectrum adds to the summed likeness, for either length."""
    threes, twos = fft_input(_CELLS), fft_input(_SIDE)
    weights = np.zeros(_SIDE // 2), np.zeros(_CELLS // 2)
    across = ramp(-_SIDE // 2, _SIDE // 2, twos) * _CELL
    for row in range(-_SIDE // 4, _SIDE // 4):
        start = _CELLS // 2 + row * _SIDE - _SIDE // 2
        twos[:], threes[start : start + _SIDE] = _likeness(across, row * _CELL)
    for likeness, spectrum in zip((twos, threes), weights):
        # The transform is real, but only its magnitude is portable: so it is lifted above zero and back.
        likeness[len(spectrum)] += 1.0
        spectrum += np.sqrt(fft_power(likeness))
        spectrum -= 1.0
        spectrum *= 1 / len(spectrum)
        spectrum[0] /= 2
    return weights


# Made at import, while a board's heap is still in one piece.
_TWOS, _THREES = _spectral_weights()
