"""The default recipe beside its peers, on real recordings: python benchmarks/accuracy.py [FOLDER]

Every model is trained with `--window 2048` and otherwise the defaults. Test files are only scored.
"""

import csv
import os
import sys
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import pairwise, product
from pathlib import Path

import numpy as np

import vibdiag
from peers import CLASSIFIERS, SPECTRUM_POINTS, spectral_features
from vibdiag.data import read_recordings
from vibdiag_edge import UNKNOWN

DATA = Path(os.environ.get("VIBDIAG_DATA", Path(__file__).parents[2] / "shared" / "data"))
WINDOW = 2048
HEALTHY = "normal"
TASKS = ("bearing-few", "bearing-load", "gearbox", "motor", "pump")
OPEN_TASKS = ("bearing-unseen", "motor-unseen", "pump-speed")
CONFIDENCE_STEPS = (0.5, 0.8, 0.95, 0.99, 1.0)


@dataclass(frozen=True)
class Outcome:
    """One model on one test file: an entry per window."""

    labels: np.ndarray
    is_new: np.ndarray  # whether training never saw the window's class
    nearest: np.ndarray
    verdicts: np.ndarray
    confidences: np.ndarray
    size: int = 0

    @property
    def accuracy(self) -> float:
        return percent(self.nearest == self.labels)

    @property
    def misnamed(self) -> float:
        return percent((self.verdicts != self.labels) & (self.verdicts != UNKNOWN))

    def called(self, verdict: str, new: bool) -> np.ndarray:
        """For each window of a new class, or of a known one, whether it got this verdict."""
        return self.verdicts[self.is_new == new] == verdict


def percent(flags: np.ndarray) -> float:
    return 100 * float(np.mean(flags))


@cache
def windows(task: str, part: str) -> tuple[np.ndarray, np.ndarray]:
    recordings = read_recordings(DATA / f"{task}.{part}.csv")
    samples, labels = zip(*((w, r.label) for r in recordings for _, w in r.windows(WINDOW)), strict=True)
    return np.array(samples), np.array(labels)


@cache
def ours(task: str, conditions: bool = True, only: str | None = None) -> Outcome:
    with (DATA / f"{task}.train.csv").open() as original, tempfile.TemporaryDirectory() as folder:
        rows = [row | {"file": DATA.resolve() / row["file"]} for row in csv.DictReader(original)]
        manifest = Path(folder) / "train.csv"
        with manifest.open("w", newline="") as copy:
            columns = [name for name in rows[0] if conditions or name != "condition"]
            writer = csv.DictWriter(copy, columns, extrasaction="ignore")
            writer.writeheader()
            writer.writerows(row for row in rows if only in (None, row["label"]))
        model = vibdiag.train(manifest, window=WINDOW).model
    samples, labels = windows(task, "test")
    results = [model.classify(window) for window in samples]
    nearest, verdicts = np.transpose([(result.nearest, result.verdict) for result in results])
    confidences = np.array([result.confidence for result in results], dtype=float)
    return Outcome(labels, ~np.isin(labels, model.classes), nearest, verdicts, confidences, model.size)


@cache
def peers(task: str) -> dict[str, Outcome]:
    """None of them can say unknown."""
    (train, known), (test, labels) = windows(task, "train"), windows(task, "test")
    outcomes = {}
    for points in SPECTRUM_POINTS:
        x, x_test = ([spectral_features(window, points) for window in part] for part in (train, test))
        for name, classifier in CLASSIFIERS.items():
            fitted = classifier().fit(x, known)
            names, confidences = fitted.predict(x_test), fitted.predict_proba(x_test).max(axis=1)
            outcomes[f"{name} {points}"] = Outcome(labels, ~np.isin(labels, known), names, names, confidences)
    return outcomes


def table(header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    header = list(header)
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in row), "|")
    print(flush=True)


def accuracies() -> None:
    rows = [
        [task, ours(task).accuracy, ours(task, False).accuracy, *(p.accuracy for p in peers(task).values())]
        for task in TASKS
    ]
    errors = 100 - np.mean([row[1:] for row in rows], axis=0)
    table(["% right", "field", "field, no conditions", *peers(TASKS[0])], [*rows, ["mean error", *errors]])


def goals() -> Iterable[tuple[str, float, str, float, object]]:
    """Each measure, its value, its goal as "at most" or "at least" a bound, and the best peer's value."""
    best = {task: max(peer.accuracy for peer in peers(task).values()) for task in TASKS}
    error = 100 - np.mean([ours(task).accuracy for task in TASKS])
    yield "mean error of nearest, %", error, "at most", 0.59, 100 - np.mean(list(best.values()))
    yield (
        "worst task, % right",
        min(ours(task).accuracy for task in TASKS),
        "at least",
        98,
        min(best.values()),
    )
    loss = max(ours(task).accuracy - ours(task, False).accuracy for task in TASKS)
    yield "largest loss without conditions, points", loss, "at most", 1, ""
    for task, bound in {"bearing-few": 2, "motor": 2, "pump": 2, "bearing-load": 15}.items():
        yield (
            f"known classes called unknown, %: {task}",
            percent(ours(task).called(UNKNOWN, False)),
            "at most",
            bound,
            "",
        )
    for task, bound in {"bearing-unseen": 95, "motor-unseen": 85}.items():
        yield (
            f"new faults called unknown, %: {task}",
            percent(ours(task).called(UNKNOWN, True)),
            "at least",
            bound,
            0,
        )
        fewest = min(peer.called(HEALTHY, True).sum() for peer in peers(task).values())
        yield (
            f"new faults called normal, windows: {task}",
            ours(task).called(HEALTHY, True).sum(),
            "at most",
            0,
            fewest,
        )
    least = min(peer.misnamed for peer in peers("pump-speed").values())
    yield "wrong name at an unseen speed, %: pump-speed", ours("pump-speed").misnamed, "at most", 20, least
    alarms = []
    for task, bound in {"bearing-few": 99, "motor": 90, "pump": 60}.items():
        outcome = ours(task, only=HEALTHY)
        alarms.append(outcome.called(UNKNOWN, False))
        yield (
            f"trained on normal, faults called unknown, %: {task}",
            percent(outcome.called(UNKNOWN, True)),
            "at least",
            bound,
            "",
        )
    yield "trained on normal, false alarms, %: all three", percent(np.concatenate(alarms)), "at most", 2, ""
    for task, bound in {"bearing-few": 8, "motor": 40}.items():
        yield f"model file, KB: {task}", ours(task).size / 1000, "at most", bound, ""


def verdicts() -> None:
    rows = []
    for task, conditions in product(TASKS + OPEN_TASKS, (True, False)):
        outcome = ours(task, conditions)
        right, unknown = percent(outcome.verdicts == outcome.labels), percent(outcome.verdicts == UNKNOWN)
        rows.append(
            [task, "yes" if conditions else "no", len(outcome.labels), right, unknown, outcome.misnamed]
        )
    table(["Verdicts", "Conditions given", "Windows", "% right", "% unknown", "% wrong name"], rows)


def reliability(title: str, tasks: Iterable[str]) -> None:
    """How often windows named with some confidence were right."""
    outcomes = [ours(task) for task in tasks]
    confidences = np.concatenate([outcome.confidences for outcome in outcomes])
    right = np.concatenate([outcome.verdicts == outcome.labels for outcome in outcomes])
    rows = []
    for low, high in pairwise(CONFIDENCE_STEPS):
        if (among := (low <= confidences) & (confidences < high)).any():
            rows.append([f"{low} to {high}", among.sum(), percent(confidences[among]), percent(right[among])])
    table([f"Confidence, {title}", "Windows", "% claimed", "% right"], rows)


def main() -> int:
    accuracies()
    rows = [
        [
            name,
            value,
            f"{side} {bound}",
            "yes" if (value <= bound if side == "at most" else value >= bound) else "NO",
            peer,
        ]
        for name, value, side, bound, peer in goals()
    ]
    table(["Measure", "field", "Goal", "Met", "Best peer"], rows)
    verdicts()
    reliability("known classes", TASKS)
    reliability("new faults and an unseen speed", OPEN_TASKS)
    return int(any("NO" in row for row in rows))


if __name__ == "__main__":
    if len(sys.argv) > 1:
        DATA = Path(sys.argv[1])
    sys.exit(main())
