"""Whether another runtime's result is the host's, as near as single precision allows."""

from collections.abc import Mapping

import numpy as np

from vibdiag_edge import Result
from vibdiag_edge.model import Model

THRESHOLD_MARGIN = 0.02


def mismatch(model: Model, host: Result, verdict: str, features: Mapping[str, float]) -> str | None:
    """What differs beyond the model's tolerances, if anything does."""
    if set(features) != set(host.features):
        return f"features {', '.join(features) or 'none'}, not {', '.join(host.features) or 'none'}"
    for name, expected in host.features.items():
        if not model.within_tolerance(name, features[name], expected):
            return f"{name} is {features[name]:.6g}, not {expected:.6g}"
    if verdict != host.verdict and not is_near_tie(model, host):
        return f"verdict {verdict}, not {host.verdict}"
    return None


def is_near_tie(model: Model, host: Result) -> bool:
    """Whether the verdict lies at a threshold, or changes when one feature moves by its tolerance."""
    if host.novelty is None or host.level is None:
        return False
    if abs(host.novelty - 1) < THRESHOLD_MARGIN or abs(host.level / model.idle_level - 1) < THRESHOLD_MARGIN:
        return True
    if host.verdict not in model.classes:
        return False
    steps = np.diag(list(model.tolerances.values()))
    moved = np.array(list(host.features.values())) + np.vstack([steps, -steps])
    return bool((model.judge.scores(moved).argmax(axis=1) != model.classes.index(host.verdict)).any())
