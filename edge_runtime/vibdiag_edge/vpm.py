"""Class discrimination by variable predictive models (VPMs).

A mode is one cluster of a class. In each mode, each feature has an equation that predicts it from some
of the others; a voter is one set of such equations, and chooses the class whose equations err least.
Features come as (p,) on a board, or as (windows, p) from the trainer.
"""

from vibdiag_edge.compat import smallest, take, total

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from vibdiag_edge.compat import Array

KINDS = ("L", "LI", "Q", "QI")


def terms(kind: str, predictors: "list[Any]") -> "list[Any]":
    """An equation's terms after the constant: linear, then squares (Q), then interactions (I)."""
    found = list(predictors)
    if "Q" in kind:
        found += [x * x for x in predictors]
    if "I" in kind:
        found += [x * y for i, x in enumerate(predictors) for y in predictors[i + 1 :]]
    return found


class Classifier:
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
            coefficients = voter["coefficients"]
            residuals = z - coefficients[0]
            predictors = [take(z, index, axis=-1) for index in voter["predictors"]]
            for row, term in enumerate(terms(voter["kind"], predictors)):
                residuals -= coefficients[row + 1] * term
            residuals *= residuals
            errors.append(total(residuals.reshape(batch + (modes, p)), axis=-1))
        return errors

    def class_errors(self, errors: "Array") -> "Array":
        """The least error among each class's modes."""
        classes, widest = self.members.shape
        gathered = take(errors, self.members.reshape((classes * widest,)), axis=-1)
        return smallest(gathered.reshape(errors.shape[:-1] + (classes, widest)), axis=-1)

    def scores(self, x: "Array") -> "Array":
        """Each class's votes, plus up to a half that breaks ties by summed error."""
        votes: Array = 0.0
        summed: Array = 0.0
        for errors in self.mode_errors(x):
            errors = self.class_errors(errors)
            votes = (_above_least(errors) == 0) * 1.0 + votes
            summed = errors + summed
        return votes + 0.5 / (_above_least(summed) + 1.0)


def _above_least(errors: "Array") -> "Array":
    least = smallest(errors, axis=-1)
    return errors - (least.reshape((-1, 1)) if len(errors.shape) > 1 else least)
