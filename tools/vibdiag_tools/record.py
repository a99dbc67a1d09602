"""Recordings made through a gateway's own sensor."""

import itertools
import logging
import os
import time
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vibdiag.data import label_folder, label_key, save_recording
from vibdiag.errors import InputError
from vibdiag.progress import track
from vibdiag_edge import SENSOR_FAULT, UNKNOWN
from vibdiag_tools.link import Link
from vibdiag_tools.transfer import Capture, Transfer

MAX_SECONDS = 86400
LONGEST_SEGMENT = 1 << 20  # samples a channel, which keeps memory flat
notice = logging.getLogger("vibdiag").warning


@dataclass(frozen=True)
class Segment:
    path: Path
    seconds: float


def record(link: Link, label: str, seconds: float, root: Path) -> list[Segment]:
    """Save `seconds` of signal under root/label, a file for each stretch that has no gap.

    If it is cut short, what has been captured by then is kept.
    """
    if not 0 < seconds <= MAX_SECONDS:
        raise InputError(f"--seconds should lie between 0 and {MAX_SECONDS}, not {seconds:g}.")
    names = _free_names(_folder(root, label))
    transfer = Transfer(link)
    first = transfer.capture()
    # The gateway has checked the configured rate against the measured one, which wavers a little.
    rate = transfer.status["rate"] or float(f"{first.rate:.4g}")
    count = int(np.ceil(seconds * rate / first.samples.shape[1]))
    segments: list[Segment] = []
    run: list[Capture] = []
    faults: Counter[str | None] = Counter()

    def save_run() -> None:
        if run:
            samples = np.hstack([capture.samples for capture in run])
            run.clear()
            save_recording(path := next(names), samples, rate)
            segments.append(Segment(path, samples.shape[1] / rate))

    try:
        for index in track(range(count), "Recording"):
            capture = transfer.capture() if index else first
            _check_same_sensor(capture, first)
            if not _continues(run, capture):
                save_run()
            run.append(capture)
            faults[capture.fault] += 1
    finally:
        save_run()
    transfer.release()
    for fault in filter(None, faults):
        notice(
            f"{faults[fault]} of {count} captures are {fault}. Check the sensor, its range and its wiring."
        )
    return segments


def fetch_unknown(link: Link, label: str | None, root: Path) -> list[Segment]:
    """Save the `unknown` windows that the gateway has kept, but for those that are there already."""
    folder = root if label is None else _folder(root, label)
    segments = []
    for header, capture in Transfer(link).kept():
        if capture is None:
            notice(f"unknown window {header['number']} was cut short on the gateway, and is skipped.")
            continue
        # Named by its contents, so that it is known again once it has been moved into a label's folder.
        path = folder / f"unknown-{capture.number}-{zlib.crc32(capture.samples.tobytes()):08x}.wav"
        if not any([*root.glob(path.name), *root.glob(f"*/{path.name}")]):
            save_recording(path, capture.samples, capture.rate)
            segments.append(Segment(path, capture.samples.shape[1] / capture.rate))
    return segments


def _folder(root: Path, label: str) -> Path:
    if label_key(label) in (UNKNOWN, SENSOR_FAULT):
        raise InputError(f"{label!r} is a verdict, and cannot be a label. Name the machine's state instead.")
    return label_folder(root, label)


def _free_names(folder: Path) -> Iterator[Path]:
    stamp = time.strftime("%Y%m%d-%H%M%S")
    paths = (folder / f"{stamp}-{number:04d}.wav" for number in itertools.count(1))
    return (path for path in paths if not os.path.lexists(path))


def _continues(run: list[Capture], capture: Capture) -> bool:
    has_room = len(run) * capture.samples.shape[1] < LONGEST_SEGMENT
    return bool(run) and capture.follows and capture.number == run[-1].number + 1 and has_room


def _check_same_sensor(capture: Capture, first: Capture) -> None:
    if abs(capture.rate / first.rate - 1) > 0.05:
        raise InputError(
            f"the sensor's rate went from {first.rate:.5g} to {capture.rate:.5g} Hz, so recording stopped. "
            "Check the sensor node."
        )
