"""Edge Impulse's data acquisition format, in JSON. Its CSV is delimited text with a `timestamp` in ms."""

import json
from pathlib import Path

import numpy as np

from vibdiag.data.decoding import read_text
from vibdiag.data.limits import MAX_LOADED_BYTES
from vibdiag.data.samples import InMemory
from vibdiag.data.table import NotARecording, Options, Table, round_rate


def read(path: Path, options: Options) -> list[Table]:
    text = read_text(path, MAX_LOADED_BYTES // 8)  # parsed, it takes several times its size
    if '"interval_ms"' not in text:
        raise NotARecording(path, "it is not Edge Impulse's JSON, with interval_ms, sensors and values.")
    document = json.loads(text)
    payload = document.get("payload", document)
    names = [str(sensor["name"]) for sensor in payload["sensors"]]
    values = np.array(payload["values"], float).reshape(len(payload["values"]), len(names))
    return [Table(names, InMemory(values), len(values), round_rate(1000 / float(payload["interval_ms"])))]
