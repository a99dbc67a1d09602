"""The runtime's signal analysis, for any array a user has."""

import numpy as np
from numpy.typing import ArrayLike

from vibdiag.errors import InputError
from vibdiag_edge import fuzzy
from vibdiag_edge import lcd as edge_lcd


def fuzzy_entropy(x: ArrayLike) -> float:
    """Fuzzy entropy of the standardised signal (m = 2, membership exp(-d²/0.15)), in linear time."""
    return fuzzy.fuzzy_entropy(_signal(x))


def lcd(x: ArrayLike) -> np.ndarray:
    """Local characteristic-scale decomposition: a row per ISC, finest first, then the residual."""
    signal = _signal(x)
    components = [component.copy() for component in edge_lcd.components(signal)]
    return np.array([*components, signal - sum(components)])


def _signal(x: ArrayLike) -> np.ndarray:
    signal = np.array(x, dtype=float)
    if signal.ndim != 1 or len(signal) < 4:
        raise InputError(f"expected a 1-D signal of at least 4 samples, not an array of shape {signal.shape}")
    if not np.isfinite(signal).all():
        raise InputError("the signal holds NaN or infinity")
    return signal
