"""The part of `flash` that runs on the board. It is sent as source, after vibdiag_firmware.slots."""

import gc
import os
import sys
import time
from binascii import a2b_base64

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from vibdiag_firmware.slots import checksum, damaged, sealed, started

    gc: Any  # type: ignore[no-redef]
    time: Any  # type: ignore[no-redef]

DIRECTORY = 0x4000

_file: "Any" = None


def survey() -> "dict[str, Any]":
    block_size, _, _, _, free_blocks = os.statvfs(os.getcwd())[:5]
    return {
        "name": getattr(sys.implementation, "_machine", sys.platform),
        "bytecode": getattr(sys.implementation, "_mpy", 0) & 0xFF,
        "block_size": block_size,
        "free_space": block_size * free_blocks,
        "slots": [(slot, seal["sequence"], seal["version"], damaged(slot, seal)) for slot, seal in sealed()],
        "started": started(),
    }


def free_memory() -> int:
    gc.collect()
    return gc.mem_free()


def lacking(compat_source: str, names: "list[str]") -> "tuple[list[str], list[str]]":
    """What this ulab lacks of what every model needs, and of `names`."""
    import ulab
    from ulab import numpy  # noqa: F401

    if not hasattr(ulab, "utils"):
        return ["utils"], []
    compat: dict[str, Any] = {}
    try:
        exec(compat_source, compat)
    except AttributeError:
        if not compat["missing"]():
            raise
    return compat["missing"](), [name for name in names if not _has(ulab, name)]


def _has(owner: "Any", dotted: str) -> bool:
    for name in dotted.split("."):
        owner = getattr(owner, name, None)
    return owner is not None


def speed() -> "tuple[float, int]":
    """Seconds for one round of typical arithmetic, and the bytes in a float."""
    from ulab import numpy as np
    from ulab import utils

    x = np.linspace(1, 2, 256)
    rounds, start = 0, time.ticks_us()
    while time.ticks_diff(time.ticks_us(), start) < 30000:
        y = utils.spectrogram(x * x + x)
        np.dot(y, np.sqrt(x))
        rounds += 1
    return time.ticks_diff(time.ticks_us(), start) / 1e6 / max(rounds, 1), x.itemsize


def inventory(folder: str) -> "dict[str, tuple[int, str | None]]":
    """The size and checksum of each file under `folder`."""
    found = {}
    for name in os.listdir(folder) if exists(folder) else ():
        path = folder + "/" + name
        if os.stat(path)[0] & DIRECTORY:
            found.update(inventory(path))
        else:
            found[path] = os.stat(path)[6], checksum(path)
    return found


def exists(path: str) -> bool:
    try:
        return bool(os.stat(path))
    except OSError:
        return False


def has_code(path: str) -> bool:
    """Some ports ship a main.py that holds only a comment."""
    with open(path, "rb") as stream:
        return any(line.strip()[:1] not in (b"", b"#") for line in stream)


def create(path: str) -> None:
    global _file
    parts = path.split("/")
    for depth in range(1, len(parts)):
        if not exists("/".join(parts[:depth])):
            os.mkdir("/".join(parts[:depth]))
    _file = open(path, "wb")  # noqa: SIM115


def append(text: str) -> None:
    _file.write(a2b_base64(text))


def finish(path: str) -> "str | None":
    _file.close()
    sync()
    return checksum(path)


def copy(source: str, target: str) -> bool:
    create(target)
    with open(source, "rb") as stream:
        while block := stream.read(512):
            _file.write(block)
    return finish(target) == checksum(source)


def remove(path: str) -> None:
    os.remove(path)
    sync()


def rename(source: str, target: str) -> None:
    os.rename(source, target)
    sync()


def sync() -> None:
    """The stm32 port holds writes in a cache, and could store them in another order."""
    if hasattr(os, "sync"):
        os.sync()


def rehearse(slot: str) -> "list[float]":
    """Load a slot as booting would, self-test included. Give the seconds of each stage of a window."""
    sys.path.insert(0, slot + "/lib")
    import vibdiag_firmware.gateway  # noqa: F401
    from vibdiag_edge.model import test_signal
    from vibdiag_firmware import board

    model = board.load_model(slot)
    if model is None:
        return []
    window = list(test_signal(model.window, len(model.channels), model.description["selftest"]["level"]))
    marks = [time.ticks_us()]
    model.classify(window, lap=lambda stage: marks.append(time.ticks_us()))
    return [time.ticks_diff(end, start) / 1e6 for start, end in zip(marks, marks[1:])]  # noqa: B905
