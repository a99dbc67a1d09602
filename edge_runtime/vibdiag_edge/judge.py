"""From a window's numbers to its nearest class, and whether to believe it."""

from vibdiag_edge.compat import argmax, np

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from vibdiag_edge.compat import Array


class Judgement:
    """`nearest` indexes the classes. A `novelty` above 1 is `unknown`, and `reason` then says why."""

    def __init__(self, scores: "Array", novelty: float, confidence: float, reason: "str | None") -> None:
        self.scores = scores
        self.nearest = int(argmax(scores))
        self.novelty = novelty
        self.confidence = confidence
        self.reason = reason


def classifier_for(tables: "dict[str, Any]") -> "Any":
    """Import only the kind of classifier that these tables are for."""
    if tables["type"] not in ("vpm", "svm"):
        raise ValueError("no such classifier")
    return __import__("vibdiag_edge." + tables["type"], None, None, ("Classifier",)).Classifier(tables)


class Judge:
    def __init__(self, description: "dict[str, Any]") -> None:
        self.mean, self.scale = description["mean"], description["scale"]
        self.classifier = classifier_for(description["classifier"])
        self.novelty = description["novelty"]

    def scores(self, features: "Array") -> "Array":
        """One score per class; the highest is the nearest."""
        return self.classifier.scores((features - self.mean) / self.scale)

    def judge(self, features: "Array", profile: "Array") -> Judgement:
        scores = self.scores(features)
        deviations = (profile - self.novelty["centres"][int(argmax(scores))]) / self.novelty["spreads"]
        novelty = float(np.dot(deviations, deviations)) / self.novelty["threshold"]
        return Judgement(scores, novelty, 1 / (1 + novelty), None)
