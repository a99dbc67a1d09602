"""Local mean decomposition (LMD) into product functions (PFs), and the features of the first two.

A PF is an envelope times a tone of amplitude 1. The extrema are mirrored at both ends; given the tables of
a support vector regression (SVR), the signal itself is first continued beyond them.
"""

import math

from vibdiag_edge.approximate import approximate_entropy
from vibdiag_edge.channel import Channel
from vibdiag_edge.compat import floats, interp, np, ramp, total
from vibdiag_edge.features import kurtosis, rms
from vibdiag_edge.lcd import extrema
from vibdiag_edge.svm import kernel

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    from vibdiag_edge.compat import Array

MAX_COMPONENTS = 8
MAX_ROUNDS = 4  # noise never demodulates fully, and further rounds only magnify rounding
FLAT_ENVELOPE = 0.01
# A step below this share of the RMS is level. Demodulation makes exact ties, which rounding must not break.
LEVEL = 1e-4
REACH = 64  # samples predicted beyond each end


def components(x: "Array", svr: "dict[str, Any] | None" = None) -> "Iterator[Array]":
    """Yield the PFs of x, finest first. The residual is x minus their sum."""
    x = floats(x)
    rest = x - float(total(x)) / len(x)
    spread = math.sqrt(np.dot(rest, rest) / len(x))
    if not spread:
        return
    rest /= spread
    reach = 0
    if svr:
        reach = min(REACH, len(x) // 4)
        rest = np.concatenate((predict(rest[::-1], reach, svr)[::-1], rest, predict(rest, reach, svr)))
    for _ in range(MAX_COMPONENTS):
        product = _product_function(rest)
        if product is None:
            return
        rest -= product
        product *= spread
        yield product[reach : reach + len(x)]


def predict(x: "Array", count: int, svr: "dict[str, Any]") -> "Array":
    """The `count` samples that follow x, which has an RMS of 1, each predicted from those just before."""
    vectors, weights = floats(svr["vectors"], x), floats(svr["weights"], x)
    order = vectors.shape[1]
    series = np.zeros(order + count, dtype=x.dtype)
    series[:order] = x[-order:]
    for step in range(count):
        likeness = kernel(vectors, series[step : step + order], svr["gamma"])
        series[order + step] = np.dot(likeness, weights) + svr["bias"]
    return series[order:]


def _product_function(tone: "Array") -> "Array | None":
    """Subtract the local mean and divide by the local magnitude, until that magnitude is 1."""
    times = ramp(0, len(tone), tone)
    envelope = None
    for _ in range(MAX_ROUNDS):
        turns = extrema(tone, LEVEL)
        at = times[turns]
        if len(at) < 3:
            break
        peaks = tone[turns]
        at = (at[1:] + at[:-1]) * 0.5
        tone = tone - interp(times, at, _moving_average(peaks[1:] + peaks[:-1]) * 0.5)
        magnitudes = _moving_average(abs(peaks[1:] - peaks[:-1])) * 0.5 + LEVEL
        magnitude = interp(times, at, magnitudes)
        tone /= magnitude
        if envelope is None:
            envelope = magnitude
        else:
            envelope *= magnitude
            if total(abs(magnitudes - 1.0)) < FLAT_ENVELOPE * len(magnitudes):
                break
    return None if envelope is None else envelope * tone


def _moving_average(values: "Array") -> "Array":
    """Average each half-wave's value with its neighbours'. Beyond an end lies the last one's mirror image."""
    padded = np.concatenate((values[:1], values, values[-1:]))
    pairs = padded[1:] + padded[:-1]
    return (pairs[1:] + pairs[:-1]) * 0.25


def spectral_entropy(channel: Channel) -> float:
    """-sum(p ln p), where p is each frequency's share of the power."""
    power = channel.power()
    shares = power / (float(total(power)) or 1.0) + 1e-30
    return -float(np.dot(shares, np.log(shares)))


def _approximate_entropy(channel: Channel) -> float:
    return approximate_entropy(channel.centred)


def _of_product_function(number: int, feature: "Callable[[Channel], float]") -> "Callable[[Channel], float]":
    """`feature` of a channel's PF of that number, or 0 if it has none. Each PF is found once, when asked for."""

    def measure(channel: Channel) -> float:
        if "lmd" not in channel.cache:
            channel.cache["lmd"] = [], components(channel.centred, channel.settings.get("svr"))
        found, further = channel.cache["lmd"]
        while len(found) < number:
            try:
                found.append(Channel(next(further)))
            except StopIteration:
                return 0.0
        return feature(found[number - 1]) if found[number - 1].variance else 0.0

    return measure


pf1_rms = _of_product_function(1, rms)
pf1_kurtosis = _of_product_function(1, kurtosis)
pf1_approximate_entropy = _of_product_function(1, _approximate_entropy)
pf1_spectral_entropy = _of_product_function(1, spectral_entropy)
pf2_rms = _of_product_function(2, rms)
pf2_kurtosis = _of_product_function(2, kurtosis)
pf2_approximate_entropy = _of_product_function(2, _approximate_entropy)
pf2_spectral_entropy = _of_product_function(2, spectral_entropy)
