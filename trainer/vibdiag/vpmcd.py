"""Variable predictive model-based class discrimination, as scikit-learn classifiers."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from vibdiag import regression
from vibdiag.classifier import TableClassifier
from vibdiag_edge.vpm import KINDS

PAPER_VOTERS = (("L", 1), ("LI", 2), ("Q", 1), ("QI", 2))


class _Vpm(TableClassifier):
    def _fit(self, X: ArrayLike, y: ArrayLike, voters: Sequence[tuple[str, int]], weighted: bool) -> Self:
        for kind, order in voters:
            if kind not in KINDS or order < 1:
                raise ValueError(f"a VPM has a kind among {KINDS} and an order from 1, not {kind!r}, {order}")
        x, codes = self._standardise(X, y)
        self.tables_ = vpm_tables(x, codes, codes, voters, weighted)
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # Round blobs have no relations between features for the equations to find.
        tags.classifier_tags.poor_score = True
        return tags


class VPMCD(_Vpm):
    """Per class, predict each feature from `order` others by least squares; the class that errs least wins.

    `kind` is L (linear), LI (with interactions), Q (with squares) or QI (with both). An order above the
    number of other features uses them all.
    """

    def __init__(self, kind: str = "L", order: int = 1) -> None:
        self.kind = kind
        self.order = order

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        return self._fit(X, y, [(self.kind, self.order)], weighted=False)


class ImprovedVPMCD(_Vpm):
    """A vote of several VPMCDs, given as (kind, order), each fitted by weighted least squares."""

    def __init__(self, voters: Sequence[tuple[str, int]] = PAPER_VOTERS, weighted: bool = True) -> None:
        self.voters = voters
        self.weighted = weighted

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        return self._fit(X, y, self.voters, self.weighted)


def vpm_tables(
    x: np.ndarray, classes: np.ndarray, modes: np.ndarray, voters: Sequence[tuple[str, int]], weighted: bool
) -> dict[str, Any]:
    """The tables that `vibdiag_edge.vpm` reads. `classes` and `modes` number each row's from 0."""
    by_mode = np.argsort(modes, kind="stable")
    counts = np.bincount(modes)
    bounds = np.concatenate([[0], counts.cumsum()])
    centres = np.add.reduceat(x[by_mode], bounds[:-1]) / counts[:, None]
    z = x[by_mode] - centres.repeat(counts, axis=0)
    moments = regression.moment_matrices(z, bounds)
    p = x.shape[1]
    tables = []
    for kind, order in voters:
        predictors = regression.best_predictors(moments, p, kind, min(order, p - 1))
        coefficients = regression.coefficients(z, bounds, kind, predictors, weighted)
        positions = predictors + p * np.arange(len(counts))[:, None, None]
        tables.append({"kind": kind, "predictors": _rows(positions), "coefficients": _rows(coefficients)})
    return {
        "type": "vpm",
        "centres": centres,
        "members": _members(classes[by_mode][bounds[:-1]]),
        "voters": tables,
    }


def _rows(per_equation: np.ndarray) -> list[np.ndarray]:
    """(modes, p, k) to k rows with a column per equation."""
    return [per_equation[..., k].ravel() for k in range(per_equation.shape[-1])]


def _members(class_of_mode: np.ndarray) -> np.ndarray:
    """A row of modes per class, repeated where the class has fewer than the others."""
    counts = np.bincount(class_of_mode)
    return np.array([np.resize(np.flatnonzero(class_of_mode == k), counts.max()) for k in range(len(counts))])
