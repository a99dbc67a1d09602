"""DATA, be it a file, a folder or a manifest, as a list of recordings."""

import csv
import math
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from vibdiag.data import wav
from vibdiag.data.decoding import read_text
from vibdiag.data.labels import Spellings, folder_label
from vibdiag.data.recording import Recording
from vibdiag.data.samples import InMemory
from vibdiag.errors import InputError

Channels = str | Sequence[str | int] | None


def read_recordings(
    path: str | os.PathLike[str], rate: float | None = None, channels: Channels = None
) -> list[Recording]:
    path, spell = Path(path), Spellings()
    if path.is_dir():
        found = [
            replace(_file(f, rate), label=spell(folder_label(parts[0])) if len(parts) > 1 else None)
            for f in sorted(path.rglob("*"))
            if f.suffix in (".wav", ".csv") and (parts := f.relative_to(path).parts)
        ]
    elif path.suffix == ".csv" and "file" in (lines := read_text(path).splitlines())[0]:
        found = [
            replace(
                _file(path.parent / row["file"], rate),
                label=spell(row["label"]),
                condition=row.get("condition"),
            ).between(float(row.get("start") or 0), float(row.get("end") or math.inf))
            for row in csv.DictReader(lines)
        ]
    else:
        found = [_file(path, rate)]
    if channels:
        wanted = channels.split(",") if isinstance(channels, str) else list(map(str, channels))
        found = [
            r.with_channels([int(c) if c.isdigit() else r.channels.index(c) for c in wanted]) for r in found
        ]
    return found


def recordings_for(
    model: Any, path: str | os.PathLike[str], rate: float | None = None, channels: Channels = None
) -> list[Recording]:
    spell = Spellings(model.classes)
    found = [
        replace(r.at_rate(model.rate), label=spell(r.label)) for r in read_recordings(path, rate, channels)
    ]
    for r in found:
        if len(r.channels) != len(model.channels):
            raise InputError(f"{r.path} has {len(r.channels)} channels and the model {len(model.channels)}.")
        if r.frames < model.window:
            raise InputError(f"{r.path} is shorter than one window of {model.window} samples.")
    return found


def _file(path: Path, rate: float | None) -> Recording:
    if path.suffix == ".wav":
        return wav.read(path)
    header, *lines = read_text(path).splitlines()
    names, values = header.split(","), np.loadtxt(lines, delimiter=",", ndmin=2)
    if names[0].lower() in ("t", "time"):
        rate = round((len(values) - 1) / (values[-1, 0] - values[0, 0]), 1)
        names, values = names[1:], values[:, 1:]
    if rate is None:
        raise InputError(f"{path} does not give its sample rate. Give it with --rate HZ.")
    return Recording(path, rate, tuple(names), len(values), InMemory(values), tuple(range(len(names))))
