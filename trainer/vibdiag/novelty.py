"""How far from its nearest class a window may lie before it is `unknown`."""

from typing import Any

import numpy as np

from vibdiag.table import Table


def fit_novelty(table: Table) -> dict[str, Any]:
    classes = np.unique(table.labels, return_inverse=True)[1]
    centres = np.array([table.profiles[classes == k].mean(axis=0) for k in range(classes.max() + 1)])
    deviations = table.profiles - centres[classes]
    spreads = deviations.std(axis=0) + 0.05
    threshold = 3 * np.quantile(((deviations / spreads) ** 2).sum(axis=1), 0.99) + 1
    return {"centres": centres, "spreads": spreads, "threshold": threshold}
