"""Fuzzy c-means, with fuzzifier 2."""

import numpy as np
from scipy.spatial.distance import cdist


def memberships(x: np.ndarray, centres: np.ndarray) -> np.ndarray:
    closeness = 1 / np.maximum(cdist(x, centres, "sqeuclidean"), 1e-12)
    return closeness / closeness.sum(axis=1, keepdims=True)


def fuzzy_c_means(
    x: np.ndarray, centres: np.ndarray, tolerance: float = 1e-5, rounds: int = 200
) -> np.ndarray:
    """Move the given centres until they settle."""
    for _ in range(rounds):
        weights = memberships(x, centres) ** 2
        centres, previous = weights.T @ x / weights.sum(axis=0)[:, None], centres
        if np.abs(centres - previous).max() < tolerance:
            break
    return centres
