"""What differs between numpy and ulab. Everything else is written in what they share."""

import struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Array = Any
    np: Any

try:
    from ulab import numpy as np  # type: ignore[no-redef]
    from ulab import utils

    ULAB = True
except ImportError:
    import numpy as np

    ULAB = False

# Modules that only some models import add to this.
needed = "argmax argmin concatenate convolve cos dot exp frombuffer log max maximum min nonzero sqrt sum take"


def missing() -> "list[str]":
    """Name what this build of ulab lacks that the modules imported so far need."""
    absent = ["numpy." + name for name in needed.split() if not hasattr(np, name)]
    if ULAB and not hasattr(utils, "spectrogram"):
        absent.append("utils.spectrogram")
    try:
        np.zeros((2, 2))
    except (TypeError, ValueError):
        absent.append("two-dimensional arrays")
    return absent


if ULAB:
    total, largest, smallest, take = np.sum, np.max, np.min, np.take
    argmax, argmin = np.argmax, np.argmin
    _TYPES = {"b": np.int8, "B": np.uint8, "h": np.int16, "H": np.uint16, "f": np.float}

    def floats(values: "Any", like: "Array" = None) -> "Array":
        array = np.asarray(values, dtype=np.float)
        # A strided view has no buffer for `scratch` or `fft_input` to copy.
        return array if array.strides[-1] == array.itemsize else array.copy()

    def table(buffer: "Any", code: str) -> "Array":
        if code == "f" and np.zeros(1).itemsize == 8:
            return np.array(struct.unpack("<%df" % (len(buffer) // 4), buffer))
        return np.frombuffer(buffer, dtype=_TYPES[code])

else:
    # numpy's functions of these names spend longer on their arguments than on a window.
    total, largest, smallest = np.add.reduce, np.maximum.reduce, np.minimum.reduce
    take, argmax, argmin = np.ndarray.take, np.ndarray.argmax, np.ndarray.argmin

    def floats(values: "Any", like: "Array" = None) -> "Array":
        """Convert to float: single precision if `like` (by default, `values`) is, as on a board."""
        single = getattr(values if like is None else like, "dtype", None) == np.float32
        return np.ascontiguousarray(values, np.float32 if single else np.float64)

    def table(buffer: "Any", code: str) -> "Array":
        """View little-endian bytes as an array of the `struct` type `code`."""
        return np.frombuffer(buffer, "<" + code)


def interp(at: "Array", times: "Array", values: "Array") -> "Array":
    """Interpolate linearly, level beyond the ends, at the precision of `values`: numpy would widen it."""
    return floats(np.interp(at, times, values), values)


def ramp(start: int, end: int, like: "Array") -> "Array":
    """start, start + 1, ... as floats: ulab's default for `arange` is int16, which overflows silently."""
    return np.arange(start, end, dtype=like.dtype)


# The most floats to allocate at once, where work can be split: a board's used heap has only small gaps.
PIECE = 640 if ULAB else 1 << 16


def accumulate(values: "Array") -> None:
    """Overwrite contiguous floats with their running sum. ulab has none, but a filter's pole at 1 is one."""
    if not ULAB:
        values.cumsum(out=values)
        return
    from ulab import scipy

    for start in range(0, len(values), PIECE):
        piece = values[start : start + PIECE]
        if start:
            piece[0] += values[start - 1]
        memoryview(piece)[:] = memoryview(scipy.signal.sosfilt(((1, 0, 0, 1, -1, 0),), piece))


# A board's FFT needs the largest block of all, which a used heap may no longer have in one piece. So that
# block is kept, and lent out between FFTs. What is borrowed is good only until the next borrowing.
_pad = np.zeros(2)
loans = 0


def _borrow(length: int, start: int = 0) -> "Array":
    global _pad, loans
    loans += 1
    if len(_pad) < start + length:
        _pad = np.zeros(start + length)
    return _pad[start : start + length]


def scratch(values: "Array", slot: int = 0) -> "Array":
    """A borrowed copy of contiguous floats, to work on in place. Equal lengths can share, in other slots."""
    if not ULAB:
        return values.copy()
    copy = _borrow(len(values), slot * len(values))
    memoryview(copy)[:] = memoryview(values)
    return copy


def mean_of(values: "Array") -> float:
    """ulab sums in order. Under a bias such as gravity's, that would lose a quiet machine's lowest bands."""
    if not ULAB:
        return float(total(values)) / len(values)
    offsets = scratch(values)
    offsets -= values[0]
    return values[0] + total(offsets) / len(values)


def fft_input(size: int, first: "Array") -> "Array":
    """A borrowed copy of `first`, padded with zeros, for `fft_power`. `scratch` up to `size` spares it."""
    length = len(first)
    if not ULAB:
        padded = np.zeros(size, first.dtype)
        padded[:length] = first
        return padded
    padded = _borrow(size, size)
    memoryview(padded)[:length] = memoryview(first)
    if length < size:
        bits = np.frombuffer(padded[length:], dtype=np.uint16)
        bits *= 0  # cheaper than assigning, and unlike a float's product it clears a NaN
    return padded


def fft_power(samples: "Array") -> "Array":
    """The squared magnitudes of the first half of the bins, borrowed too."""
    size = len(samples)
    if ULAB:
        # Input and output lie in the scratchpad: spectrogram reads each element before it overwrites it.
        pad = _borrow(2 * size)
        utils.spectrogram(samples, scratchpad=pad, out=pad[:size])
        power = pad[: size // 2]
    else:
        power = abs(np.fft.rfft(samples)[:-1])
    power *= power
    return power


def rounded(values: "Array") -> "Array":
    """The nearest 16-bit whole numbers. ulab's cast rounds, and numpy's truncates."""
    return np.array(values if ULAB else np.rint(values), dtype=np.uint16)
