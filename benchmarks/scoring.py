"""Training a recipe and its peers on some rows of a manifest, and scoring them on others."""

import csv
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

import vibdiag
from peers import CLASSIFIERS, SPECTRUM_POINTS, spectral_features
from vibdiag.data import read_recordings
from vibdiag_edge import UNKNOWN

DATA = Path(os.environ.get("VIBDIAG_DATA", Path(__file__).parents[2] / "shared" / "data"))
PAPERS_FIVE = "rms,kurtosis,band_ratio_high,isc_svd_entropy,isc1_fuzzy_entropy"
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


Rows = list[dict[str, str]]


def read_manifest(path: Path) -> Rows:
    with path.open() as stream:
        return [row | {"file": str(path.parent.resolve() / row["file"])} for row in csv.DictReader(stream)]


@contextmanager
def manifest(rows: Rows) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "manifest.csv"
        with path.open("w", newline="") as stream:
            writer = csv.DictWriter(stream, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)
        yield path


def windows(rows: Rows, window: int) -> tuple[np.ndarray, np.ndarray]:
    with manifest(rows) as path:
        recordings = read_recordings(path)
    samples, labels = zip(*((w, r.label) for r in recordings for _, w in r.windows(window)), strict=True)
    return np.array(samples), np.array(labels)


def score_ours(train: Rows, test: Rows, window: int, **options: Any) -> Outcome:
    with manifest(train) as path:
        model = vibdiag.train(path, window=window, **options).model
    samples, labels = windows(test, window)
    results = [model.classify(channels) for channels in samples]
    nearest, verdicts = np.transpose([(result.nearest, result.verdict) for result in results])
    confidences = np.array([result.confidence for result in results], dtype=float)
    return Outcome(labels, ~np.isin(labels, model.classes), nearest, verdicts, confidences, model.size)


def score_peers(train: Rows, test: Rows, window: int) -> dict[str, Outcome]:
    """None of them can say unknown."""
    (seen, known), (samples, labels) = windows(train, window), windows(test, window)
    outcomes = {}
    for points in SPECTRUM_POINTS:
        x, x_test = ([spectral_features(w, min(points, window)) for w in part] for part in (seen, samples))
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


def task_rows(task: str) -> tuple[Rows, Rows]:
    return read_manifest(DATA / f"{task}.train.csv"), read_manifest(DATA / f"{task}.test.csv")


def reliability(title: str, outcomes: list[Outcome]) -> None:
    """How often windows named with some confidence were right."""
    confidences = np.concatenate([outcome.confidences for outcome in outcomes])
    right = np.concatenate([outcome.verdicts == outcome.labels for outcome in outcomes])
    rows = []
    for low, high in pairwise(CONFIDENCE_STEPS):
        if (among := (low <= confidences) & (confidences < high)).any():
            rows.append([f"{low} to {high}", among.sum(), percent(confidences[among]), percent(right[among])])
    table([f"Confidence, {title}", "Windows", "% claimed", "% right"], rows)
