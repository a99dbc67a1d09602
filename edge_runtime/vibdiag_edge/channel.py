"""One channel of one window, and the work that its features share."""

import math

from vibdiag_edge.compat import argmax, argmin, floats, largest, np, power_spectrum, total

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from vibdiag_edge.compat import Array

FLAT = "flat"
CLIPPED = "clipped"
NOT_FINITE = "not finite"

_tapers: "dict[tuple[int, int], Array]" = {}


class Channel:
    """`fault` is None, or why a sensor cannot have given this. Flat or not finite, it has no features."""

    def __init__(self, samples: "Any", settings: "dict[str, Any] | None" = None) -> None:
        samples = floats(samples)
        self.settings = settings or {}
        self.cache: dict[str, Any] = {}
        self.fault: str | None = None
        self.variance = 0.0
        mean = float(total(samples)) / len(samples)
        if not math.isfinite(mean):
            self.fault = NOT_FINITE
            return
        top, bottom = argmax(samples), argmin(samples)
        highest, lowest = float(samples[top]), float(samples[bottom])
        self.peak = max(highest - mean, mean - lowest)
        # Outside these bounds, a board's sums of squares overflow or vanish.
        if self.peak > 1e15:
            self.fault = NOT_FINITE
        elif highest - lowest < 1e-15:
            self.fault = FLAT
        else:
            self.centred = samples - mean
            self.variance = float(np.dot(self.centred, self.centred)) / len(samples)
            if _is_rail(samples, top, highest - lowest) or _is_rail(samples, bottom, highest - lowest):
                self.fault = CLIPPED

    def moments(self) -> "tuple[float, float]":
        """Skewness and kurtosis (3 for a Gaussian)."""
        if "moments" not in self.cache:
            squares = self.centred * self.centred
            squares *= 1 / self.variance
            count = len(squares)
            self.cache["moments"] = (
                float(np.dot(squares, self.centred)) / (count * math.sqrt(self.variance)),
                float(np.dot(squares, squares)) / count,
            )
        return self.cache["moments"]

    def power(self) -> "Array":
        """The power in each bin below half the rate, under a Hann window. It sums to about the variance."""
        if "power" not in self.cache:
            size = fft_size(len(self.centred))
            self.cache["power"] = power_spectrum(self.centred, _taper(self.centred), size)
        return self.cache["power"]


def fft_size(window: int) -> int:
    """ulab's FFT needs a power of two, so windows are padded to one."""
    size = 2
    while size < window:
        size *= 2
    return size


def hann(window: int) -> "Array":
    """The periodic Hann window, scaled so that a one-sided power spectrum sums to the mean square."""
    taper = np.cos(np.linspace(0, 2 * math.pi, window, endpoint=False))
    taper -= 1.0
    taper *= -math.sqrt(4 / (3 * window * fft_size(window)))
    return taper


def _taper(like: "Array") -> "Array":
    key = len(like), like.itemsize
    if key not in _tapers:
        _tapers[key] = floats(hann(len(like)), like)
    return _tapers[key]


def _is_rail(samples: "Array", extreme: int, span: float) -> bool:
    """Whether samples pile up at the extreme value, first reached at index `extreme`.

    A coarse ADC or a steady tone repeats its extreme too, but the next value in is then about as common.
    """
    rail = samples[extreme]
    if extreme + 1 == len(samples) or not largest(samples[extreme + 1 :] == rail):
        return False
    depth = abs(samples - rail)
    tolerance = 1e-4 * span
    inner = depth[depth > tolerance]
    at_rail = len(samples) - len(inner)
    next_in = len(inner[inner <= inner[argmin(inner)] + tolerance])
    return at_rail >= len(samples) / 200 and at_rail > 3 * next_in + 4
