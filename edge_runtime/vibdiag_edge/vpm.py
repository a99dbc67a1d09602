"""Class discrimination by variable predictive models (VPMs).

A mode is one cluster of a class. In each mode, each feature has an equation that predicts it from some
of the others; a voter is one set of such equations, and chooses the class whose equations err least.
Features come as (p,) on a board, or as (windows, p) from the trainer.
"""

import math

from vibdiag_edge.compat import argmax, argmin, np, smallest, take, total

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from vibdiag_edge.compat import Array

KINDS = ("L", "LI", "Q", "QI")
TINY = 1e-9


def terms(kind: str, predictors: "list[Any]") -> "list[Any]":
    """An equation's terms after the constant: linear, then squares (Q), then interactions (I)."""
    found = list(predictors)
    if "Q" in kind:
        found += [x * x for x in predictors]
    if "I" in kind:
        found += [x * y for i, x in enumerate(predictors) for y in predictors[i + 1 :]]
    return found


class Classifier:
    """A voter's `coefficients` have a row per term and a column per equation, in units of its `step`.

    Its `weights`, if it has any, are each equation's 1 / spread, in units of `weight_step`.
    """

    def __init__(self, tables: "dict[str, Any]") -> None:
        self.centres = tables["centres"]
        self.members = tables["members"]
        self.voters = tables["voters"]

    def mode_errors(self, x: "Array") -> "list[Array]":
        """Per voter, each mode's sum of squared prediction errors."""
        batch = x.shape[:-1]
        modes, p = self.centres.shape
        # Equations are written about their mode's centre, which keeps single precision exact enough.
        z = (x.reshape(batch + (1, p)) - self.centres).reshape(batch + (modes * p,))
        errors = []
        for voter in self.voters:
            coefficients, unit = voter["coefficients"], voter["step"]
            residuals = z * (1 / unit)
            residuals -= coefficients[0]
            predictors = [take(z, index, axis=-1) for index in voter["predictors"]]
            for row, term in enumerate(terms(voter["kind"], predictors)):
                residuals -= term * coefficients[row + 1]
            if "weights" in voter:
                residuals *= voter["weights"]
                unit *= voter["weight_step"]
            residuals *= residuals
            errors.append(total(residuals.reshape(batch + (modes, p)), axis=-1) * (unit * unit))
        return errors

    def class_errors(self, errors: "Array") -> "Array":
        """The least error among each class's modes."""
        classes, widest = self.members.shape
        if errors.shape[-1] == classes:
            return errors
        gathered = take(errors, self.members.reshape((classes * widest,)), axis=-1)
        return smallest(gathered.reshape((-1, widest)), axis=1).reshape(errors.shape[:-1] + (classes,))

    def scores(self, x: "Array") -> "Array":
        """Each class's votes, plus up to a half that breaks ties by summed error."""
        return self._vote(x)[0].reshape(x.shape[:-1] + (-1,))

    def assess(self, x: "Array") -> "tuple[Array, float, int | None]":
        """For one window: the scores, the winner's margin over the runner-up, and the winner's mode."""
        scores, summed, by_mode = self._vote(x)
        nearest = int(argmax(scores))
        others = summed.tolist()
        own = others.pop(nearest)
        margin = math.log((min(others) + TINY) / (own + TINY)) if others else 0.0
        members = self.members[nearest]
        return scores, margin, int(members[int(argmin(take(total(by_mode, axis=0), members)))])

    def _vote(self, x: "Array") -> "tuple[Array, Array, Array]":
        """Scores and summed errors, window after window; and mode errors, a row per voter and window."""
        voters, classes = len(self.voters), len(self.members)
        by_mode = np.concatenate(tuple(self.mode_errors(x))).reshape((-1, len(self.centres)))
        errors = self.class_errors(by_mode)
        wins = errors == smallest(errors, axis=1).reshape((-1, 1))
        summed = total(errors.reshape((voters, -1)), axis=0)
        by_window = summed.reshape((-1, classes)) + TINY
        closeness = smallest(by_window, axis=1).reshape((-1, 1)) / by_window
        votes = total((wins * 1.0).reshape((voters, -1)), axis=0)
        return votes + closeness.reshape((-1,)) * 0.5, summed, by_mode
