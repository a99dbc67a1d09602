"""Calibrating the confidence: the chance that a named class is right, judged from held-out windows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from vibdiag_edge.judge import Judgement

# Beliefs about the weights of Judgement.evidence, which decide where held-out errors are few:
# no lead is an even chance, a lead raises it, and lying beyond the mode's own scatter lowers it.
PRIOR = np.array([0.0, 3.0, -1.0])
PRIOR_SPREADS = np.array([1.0, 2.0, 1.0])
FEWEST_TRIALS = 8
BOUNDS = [(None, None), (0, None), (None, 0)]


def calibrate(trials: Sequence[tuple[Judgement, bool]]) -> dict[str, Any]:
    """Logistic regression of being right, over the windows that their profile does not make `unknown`."""
    named = [(judged.evidence(), right) for judged, right in trials if judged.strangeness <= 1]
    evidence = np.reshape([np.multiply(row, 1 if right else -1) for row, right in named], (-1, len(PRIOR)))

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits, doubt = evidence @ weights, (weights - PRIOR) / PRIOR_SPREADS
        return doubt @ doubt / 2 - log_expit(logits).sum(), doubt / PRIOR_SPREADS - expit(-logits) @ evidence

    weights = minimize(loss, PRIOR, jac=True, bounds=BOUNDS).x
    # n windows cannot vouch for better than one error in n + 2 (Laplace's rule of succession).
    return {
        "weights": weights.round(3).tolist(),
        "ceiling": round(1 - 1 / (max(len(named), FEWEST_TRIALS) + 2), 5),
    }
