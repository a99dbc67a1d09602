"""The one block of floats that every stage borrows. A loan is good until its place is borrowed again.

A board's FFT needs the largest block of all, which a used heap may no longer have in one piece. So that
block is kept, and lent out between FFTs. numpy needs no block and hands out new arrays. While `checked`,
it turns a loan to NaN when a board would have written over it, so that a late use shows on the host too.
"""

from vibdiag_edge.backend import ULAB, clear, np

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vibdiag_edge.backend import Array

MOST_VIEWS = 23

checked = False
loans = 0  # counts the borrowings that may have ended an earlier loan
_block = np.zeros(2)
_views: "dict[int, Array]" = {}
_outstanding: "list[tuple[int, int, Array]]" = []


class Parts:
    """The same parts of any loan: each a start, an end, and how many rows to make of it, if any."""

    def __init__(self, cuts: "list[tuple[int, int, int]]") -> None:
        self._cuts = cuts
        self._last: tuple[Array, list[Array]] = None, []

    def of(self, loan: "Array") -> "list[Array]":
        """A board lends the same view again and again, so its parts are cut only once."""
        last = self._last
        if last[0] is not loan:
            parts = [loan[start:end].reshape((rows, -1) if rows else -1) for start, end, rows in self._cuts]
            last = self._last = loan, parts
        return last[1]


if ULAB:
    from ulab import utils

    def _borrow(start: int, length: int) -> "Array":
        """A view costs as much as adding 400 numbers, so those in use are kept."""
        global _block, loans
        loans += 1
        place = (start + length) * (start + length) + start
        if place not in _views:
            if len(_block) < start + length:
                _block = np.zeros(start + length)
                _views.clear()
            if len(_views) == MOST_VIEWS:
                _views.clear()
            _views[place] = _block[start : start + length]
        return _views[place]

    def scratch(values: "Array", slot: int = 0) -> "Array":
        """A copy of contiguous floats, to work on in place. Equal lengths can share, in other slots."""
        copy = _borrow(slot * len(values), len(values))
        memoryview(copy)[:] = memoryview(values)
        return copy

    def fft_input(size: int, first: "Array") -> "Array":
        """A copy of `first`, padded with zeros, for `fft_power`. `scratch` up to `size` spares it."""
        padded, length = _borrow(size, size), len(first)
        memoryview(padded)[:length][:] = memoryview(first)
        if length < size:
            clear(padded[length:])
        return padded

    def fft_power(samples: "Array") -> "Array":
        """The squared magnitudes of the first half of the bins. It ends every loan, that of `samples` too."""
        size = len(samples)
        # Input and output lie in the scratchpad: spectrogram reads each element before it overwrites it.
        utils.spectrogram(samples, scratchpad=_borrow(0, 2 * size), out=_borrow(0, size))
        power = _borrow(0, size // 2)
        power *= power
        return power

else:

    def _lend(start: int, length: int, loan: "Array") -> "Array":
        global loans
        if checked:
            loans += 1
            end, earlier = start + length, _outstanding[:]
            _outstanding[:] = [(start, start + loan.size, loan)]
            for first, last, array in earlier:
                if first < end and start < last:
                    array.reshape(-1)[max(start - first, 0) : end - first] = np.nan
                if first < start or end < last:
                    _outstanding.append((first, last, array))
            del _outstanding[16:]
        return loan

    def scratch(values: "Array", slot: int = 0) -> "Array":
        return _lend(slot * values.size, values.size, values.copy())

    def fft_input(size: int, first: "Array") -> "Array":
        padded = np.zeros(size, first.dtype)
        padded[: len(first)] = first
        return _lend(size, size, padded)

    def fft_power(samples: "Array") -> "Array":
        power = abs(np.fft.rfft(samples)[:-1])
        power *= power
        return _lend(0, 2 * len(samples), power)
