"""What a model will ask of a board, from its description alone.

The figures were fitted on an emulated Cortex-M4F; benchmarks/estimates.py sets them beside measurements.
"""

from vibdiag_edge.channel import fft_size
from vibdiag_edge.features import module_of
from vibdiag_edge.model import Model

# Of the board's speed probe, `agent.speed`. A board's time for a window is scaled from it.
INSTRUCTIONS_PER_ROUND = 88_500
KB = 1024


def instructions(model: Model) -> float:
    """For one window."""
    return sum(_channel_instructions(names, model.window) for names in _features_by_channel(model))


def model_memory(model: Model, float_bytes: int) -> int:
    """The smallest heap in which the runtime, the model and one window's work fit."""
    names = model.features
    arrays = len(model.channels) + 4 + 12 * any(map(module_of, names))
    histogram = 16_000 * any("fuzzy" in name for name in names)
    floats = arrays * model.window + 3 * fft_size(model.window) + histogram
    return 50 * KB + 2 * model.size + floats * float_bytes


def _features_by_channel(model: Model) -> list[list[str]]:
    channels: list[list[str]] = [[] for _ in model.channels]
    for feature in model.features:
        name, _, channel = feature.partition("@")
        channels[int(channel or 0)].append(name)
    return channels


def _channel_instructions(names: list[str], window: int) -> float:
    per_sample = 400 + 6500 * ("isc_svd_entropy" in names)
    fixed = 600_000
    for name in names:
        if "fuzzy" in name:
            per_sample, fixed = per_sample + 2500, fixed + 2_000_000
        if "approximate" in name:
            per_sample += 70 * window
    per_sample += 17_000 * max((int(name[2]) for name in names if module_of(name) == "lmd"), default=0)
    return fixed + per_sample * window + 300 * fft_size(window)
