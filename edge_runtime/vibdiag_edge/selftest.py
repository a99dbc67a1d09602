"""Whether this runtime computes what the trainer did, in every step that decides a verdict."""

import math

from vibdiag_edge import UNKNOWN, ModelError
from vibdiag_edge.backend import floats, largest, np, total
from vibdiag_edge.signal.extractor import Measurement
from vibdiag_edge.signal.profile import OVERLAP, STATISTICS
from vibdiag_edge.signal.synthetic import test_signal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from vibdiag_edge.backend import Array
    from vibdiag_edge.description import SelfTest, Trial
    from vibdiag_edge.model import Model

OUTCOME = ("verdict", "severity", "nearest", "novelty", "confidence")


def outcome(model: "Model", trial: "Trial") -> "dict[str, Any]":
    """What the model makes of a stored measurement, and of the same with the machine off."""
    measured = Measurement()
    measured.features, measured.profile = floats(trial["features"]), floats(trial["profile"]) * trial["step"]
    off = model.decide(measured).verdict
    measured.level = trial["level"]
    result = model.decide(measured, trial["rpm"])
    return dict([(key, getattr(result, key)) for key in OUTCOME], off=off)


def run(model: "Model", lap: "Callable[[str], Any]", into: "Array" = None) -> None:
    expected = model.description["selftest"]
    _check_noise(model, expected, lap, into)
    for trial in expected["trials"]:
        found = outcome(model, trial)
        for key, wanted in trial["outcome"].items():
            got = found[key]
            same = abs(got - wanted) <= 0.01 * (1 + wanted) if isinstance(wanted, float) else got == wanted
            require(same, key, got, wanted)


def _check_noise(model: "Model", expected: "SelfTest", lap: "Callable[[str], Any]", into: "Array") -> None:
    signal = test_signal(model.window, len(model.channels), expected["level"], into)
    noise = model.extractor.measure(signal, lap)
    for name, got, wanted in zip(model.features, noise.features, expected["features"]):
        require(model.within_tolerance(name, got, wanted), name, got, wanted)
    _check_power(noise, len(model.channels))
    for trial in expected["trials"][:1]:
        apart = largest(abs(noise.profile - floats(trial["profile"]) * trial["step"]))
        require(apart <= trial["step"], "the profile's error", apart, 0)
    model.sensor.check(noise, True)  # malformed tables raise
    noise.profile += 30.0
    noise.levels = noise.biases = []  # the sensor checks are tried apart, and only the evidence here
    noise.level = max(noise.level, model.idle_level)
    verdict = model.decide(noise).verdict
    require(verdict == UNKNOWN, "the verdict on a deafening noise", verdict, UNKNOWN)


def _check_power(noise: Measurement, channels: int) -> None:
    """By Parseval's theorem, the bands hold about the variance."""
    bands = noise.profile[: len(noise.profile) // channels - len(STATISTICS)]
    level = math.sqrt(channels * total(np.exp(bands)) / sum(OVERLAP))
    require(0.6 < level / noise.level < 1.6, "the spectrum's RMS", level, noise.level)


def require(holds: bool, what: str, got: "Any", wanted: "Any") -> None:
    if not holds:
        raise ModelError("self-test failed: %s is %s here, and %s in training" % (what, got, wanted))
