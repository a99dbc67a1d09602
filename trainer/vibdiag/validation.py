"""Scoring the whole pipeline, selection and thresholds included, on windows that it was not fitted on."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from vibdiag.confidence import calibrate
from vibdiag.folds import Split
from vibdiag.pipeline import Fit
from vibdiag.progress import track
from vibdiag.scores import Scores
from vibdiag.table import Table
from vibdiag_edge import UNKNOWN
from vibdiag_edge.judge import Judgement

MOST_CONDITION_FOLDS = 5
CARRIES_OVER = 0.8


@dataclass(frozen=True)
class Validation:
    held_out: str  # "recordings", "blocks" or "recordings and blocks"
    scores: Scores
    conditions: dict[str, Scores]  # each condition, judged by a model that never saw it
    folds: list[tuple[Fit, Table]]  # each fit behind `scores`, and the windows held out from it
    confidence: dict[str, Any]  # its calibration, for the model file
    richer: tuple[int, float] | None = None  # a larger number of features that would pay, and its accuracy

    def as_dict(self) -> dict[str, Any]:
        conditions = {name: scores.as_dict() for name, scores in self.conditions.items()}
        return self.scores.as_dict() | {"unseen_conditions": conditions, "advice": self.advice()}

    def advice(self) -> list[str]:
        """What the scores do not cover, and what to record next."""
        advice = []
        if "blocks" in self.held_out:
            advice.append(
                "Where a class has one recording per condition, blocks of it were held out, which flatters "
                "the score. Record each again on another day, after remounting the sensor."
            )
        weak = {name: scores for name, scores in self.conditions.items() if scores.right < CARRIES_OVER}
        if weak:
            details = ", ".join(f"{name} {scores.right:.0%}" for name, scores in weak.items())
            advice.append(
                "The model will not carry over to a speed or load that it has not seen. With a condition "
                f"left out of training, its verdicts were right on: {details}. Record every class at each "
                "speed and load that the machine runs at, and between these if it varies."
            )
        if self.richer:
            count, accuracy = self.richer
            advice.append(
                f"More features would pay: {count} were right on {accuracy:.1%} of the held-out windows, "
                f"against {self.scores.accuracy:.1%}. Train with --features auto."
            )
        return advice


def validate(table: Table, fit: Callable[[Table], Fit]) -> Validation:
    splits = table.splits()
    unseen = _condition_splits(table)
    folds = [
        (fit(table.rows(train)), table.rows(test)) for train, test in track(splits + unseen, "Validating")
    ]
    judged = [_Judged.of(*fold) for fold in folds]
    confidence = _calibration(judged[: len(splits)], judged[len(splits) :])
    outcomes = [fold.outcomes(confidence) for fold in judged]
    conditions = {}
    for (_, test), rows in zip(unseen, outcomes[len(splits) :], strict=True):
        for condition in np.unique(table.conditions[test]).tolist():
            conditions[condition] = Scores.of(rows[table.conditions[test] == condition])
    cells = table.cells
    several = {len(set(table.files[cells == cell])) > 1 for cell in range(cells.max() + 1)}
    held_out = " and ".join(
        name for name, used in (("recordings", True), ("blocks", False)) if used in several
    )
    return Validation(
        held_out, Scores.of(np.vstack(outcomes[: len(splits)])), conditions, folds[: len(splits)], confidence
    )


def _condition_splits(table: Table) -> list[Split]:
    """Leave out each condition, or each of a few groups of them, and test the classes that remain known."""
    names, codes = np.unique(table.conditions, return_inverse=True)
    splits = []
    for fold in range(min(len(names), MOST_CONDITION_FOLDS)):
        held = (codes % MOST_CONDITION_FOLDS == fold) & (table.conditions != "")
        known = held & np.isin(table.labels, table.labels[~held])
        if known.any() and (~held).sum() >= 4:
            splits.append((np.flatnonzero(~held), np.flatnonzero(known)))
    return splits


@dataclass(frozen=True)
class _Judged:
    """The windows held out from one fit."""

    judgements: list[Judgement]
    labels: np.ndarray
    nearest: np.ndarray

    @classmethod
    def of(cls, fitted: Fit, held: Table) -> Self:
        judgements = fitted.judge(held)
        nearest = np.take(fitted.description["classes"], [judged.nearest for judged in judgements])
        return cls(judgements, held.labels, nearest)

    def trials(self) -> Iterator[tuple[Judgement, bool]]:
        return zip(self.judgements, self.nearest == self.labels, strict=True)

    def outcomes(self, confidence: dict[str, Any]) -> np.ndarray:
        """A row of label, nearest and verdict per window."""
        for judged in self.judgements:
            judged.weigh(confidence)
        verdicts = np.where([judged.novelty <= 1 for judged in self.judgements], self.nearest, UNKNOWN)
        return np.column_stack([self.labels, self.nearest, verdicts])


def _calibration(usual: list[_Judged], unseen: list[_Judged]) -> dict[str, Any]:
    """Windows of an unseen condition count only where they have drifted, as nothing else shows drift."""
    trials = [trial for fold in usual for trial in fold.trials()]
    return calibrate(trials + [trial for fold in unseen for trial in fold.trials() if trial[0].scatter > 1])
