"""The one pipeline: candidates, selection, classifier and thresholds, all fitted on the rows it is given."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from vibdiag.novelty import fit_novelty
from vibdiag.recipes import Options, Recipe
from vibdiag.selection import Selector
from vibdiag.table import Table
from vibdiag_edge.judge import Judge, Judgement


@dataclass(frozen=True)
class Fit:
    description: dict[str, Any]  # this fit's part of the model file
    candidates: list[str]
    selector: Selector | None  # None where the user named the features

    def values(self, table: Table) -> np.ndarray:
        """The chosen features of each row."""
        return table.values[:, [table.names.index(name) for name in self.description["features"]]]

    def judge(self, table: Table) -> list[Judgement]:
        """Each row as the edge runtime judges it."""
        return list(map(Judge(self.description).judge, self.values(table), table.profiles))


def fit(table: Table, recipe: Recipe, options: Options) -> Fit:
    selector = None
    if isinstance(options.features, tuple):
        columns = [table.names.index(name) for name in options.features]
    else:
        selector = recipe.selector(options).set_params(cv=table.splits())
        columns = selector.fit(table.values, table.labels).get_support(indices=True).tolist()
    classifier = recipe.classifier(options).fit(table.values[:, columns], table.labels)
    description = {
        "classes": classifier.classes_.tolist(),
        "features": [table.names[column] for column in columns],
        "mean": classifier.mean_,
        "scale": classifier.scale_,
        "classifier": classifier.tables_,
        "novelty": fit_novelty(table),
    }
    return Fit(description, table.names, selector)
