"""The same defaults on other splits, and as a cheap sensor would record: python benchmarks/robustness.py

A cheap sensor's copy is a real recording at a lower rate, rounded to steps of half the RMS of the
quietest recording.
"""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import soundfile
from scipy.signal import resample_poly

from scoring import Rows, percent, reliability, score_ours, score_peers, table, task_rows
from vibdiag_edge import UNKNOWN


def resplit(task: str, trains: Callable[[dict[str, str]], bool]) -> tuple[Rows, Rows]:
    rows = [row for part in task_rows(task) for row in part]
    return [row for row in rows if trains(row)], [row for row in rows if not trains(row)]


def cheap_sensor(task: str, factor: int, folder: Path) -> list[Rows]:
    parts, slowed = task_rows(task), {}
    for file in {row["file"] for part in parts for row in part}:
        samples, rate = soundfile.read(file, always_2d=True)
        slowed[file] = resample_poly(samples - samples.mean(axis=0), 1, factor)
    step = min(samples.std() for samples in slowed.values()) / 2
    copies = {file: str(folder / f"{task}-{factor}-{Path(file).name}") for file in slowed}
    for file, samples in slowed.items():
        soundfile.write(copies[file], step * np.round(samples / step), rate // factor, "FLOAT")
    return [[row | {"file": copies[row["file"]]} for row in part] for part in parts]


def cases(folder: Path) -> Iterator[tuple[str, Rows, Rows, int]]:
    for load in ("1hp", "2hp", "3hp"):
        split = resplit("bearing-load", lambda row, load=load: row["condition"] == load)
        yield f"bearing, trained at {load}", *split, 2048
    yield "pump, trained on run 1", *resplit("pump", lambda row: row["file"].endswith("_1.wav")), 2048
    yield "motor, later then earlier", *reversed(task_rows("motor")), 2048
    yield "motor", *task_rows("motor"), 1500
    yield "motor at 2.5 kHz", *cheap_sensor("motor", 8, folder), 256
    yield "bearing-few at 1.5 kHz", *cheap_sensor("bearing-few", 8, folder), 256
    yield "pump at 400 Hz", *cheap_sensor("pump", 16, folder), 128
    yield "pump at 200 Hz", *cheap_sensor("pump", 32, folder), 128


def main() -> None:
    rows, outcomes = [], []
    with tempfile.TemporaryDirectory() as folder:
        for name, train, test, window in cases(Path(folder)):
            ours = score_ours(train, test, window)
            outcomes.append(ours)
            best = max(peer.accuracy for peer in score_peers(train, test, window).values())
            rows.append([name, window, ours.accuracy, best, percent(ours.verdicts == UNKNOWN), ours.misnamed])
    table(["Task", "Window", "nearest, % right", "Best peer, % right", "% unknown", "% wrong name"], rows)
    reliability("these tasks", outcomes)


if __name__ == "__main__":
    main()
