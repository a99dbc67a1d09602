"""The default recipe beside its peers, on the recordings in $VIBDIAG_DATA: python benchmarks/accuracy.py

Every model is trained with `--window 2048` and otherwise the defaults. It exits 1 if a goal is missed.
"""

import sys
from collections.abc import Iterable
from functools import cache
from itertools import product

import numpy as np

from scoring import Outcome, percent, reliability, score_ours, score_peers, table, task_rows
from vibdiag_edge import UNKNOWN

WINDOW = 2048
HEALTHY = "normal"
TASKS = ("bearing-few", "bearing-load", "gearbox", "motor", "pump")
OPEN_TASKS = ("bearing-unseen", "motor-unseen", "pump-speed")


@cache
def ours(task: str, conditions: bool = True, only: str | None = None) -> Outcome:
    train, test = task_rows(task)
    if not conditions:
        train = [{key: text for key, text in row.items() if key != "condition"} for row in train]
    return score_ours([row for row in train if only in (None, row["label"])], test, WINDOW)


@cache
def peers(task: str) -> dict[str, Outcome]:
    return score_peers(*task_rows(task), WINDOW)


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
        outcome = ours(task) if conditions else ours(task, False)
        right, unknown = percent(outcome.verdicts == outcome.labels), percent(outcome.verdicts == UNKNOWN)
        rows.append(
            [task, "yes" if conditions else "no", len(outcome.labels), right, unknown, outcome.misnamed]
        )
    table(["Verdicts", "Conditions given", "Windows", "% right", "% unknown", "% wrong name"], rows)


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
    reliability("known classes", [ours(task) for task in TASKS])
    reliability("new faults and an unseen speed", [ours(task) for task in OPEN_TASKS])
    return int(any("NO" in row for row in rows))


if __name__ == "__main__":
    sys.exit(main())
