"""The boot file: start the newest version on the board that is whole and works.

Each of two slots holds a bundle. Its seal, written last, gives its sequence number and each file's
checksum. `flash` installs this module as vibdiag/boot.py, so it imports nothing until it has chosen a slot.
"""

import gc
import json
import sys
from binascii import crc32

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

SLOTS = ("vibdiag/a", "vibdiag/b")
SEAL = "/seal"
MODEL = "model.vib"
# Names the slot that last started, which `flash` must leave alone.
STARTED = "vibdiag/started"


def main() -> None:
    complaints: list[str] = []
    sound_code = []
    for slot, seal in sealed():
        broken = damaged(slot, seal)
        if broken in ([], [MODEL]):
            sound_code.append((slot, seal))
        if broken:
            why = broken[0] + " is corrupt or missing"
        else:
            notice = "rolled back; " + complaints[0] if complaints else None
            gateway, why = _prepare(slot, True, version=seal["version"], notice=notice)
            if gateway:
                return _serve(slot, gateway)
        complaints.append("slot %s: %s" % (slot[-1], why))
    problem = "; ".join(complaints or ["nothing is installed"]) + ". Run `vibdiag flash` again."
    # With no model to trust, the console still runs, to say why.
    for slot, seal in sound_code:
        gateway, _ = _prepare(slot, False, version=seal["version"], problem=problem)
        if gateway:
            return _serve(slot, gateway)
    return print("vibdiag cannot start:", problem)


def sealed() -> "list[tuple[str, dict[str, Any]]]":
    """The slots whose seals are whole, newest first."""
    found = []
    for slot in SLOTS:
        text = read(slot + SEAL)
        if text == with_checksum(text[9:]):
            found.append((slot, json.loads(text[9:])))
    return sorted(found, key=lambda entry: -entry[1]["sequence"])


def with_checksum(body: bytes) -> bytes:
    return ("%08x\n" % crc32(body)).encode() + body


def damaged(slot: str, seal: "dict[str, Any]") -> "list[str]":
    return [name for name, expected in seal["files"].items() if checksum(slot + "/" + name) != expected]


def checksum(path: str) -> "int | None":
    value, block = 0, memoryview(bytearray(512))
    try:
        with open(path, "rb") as stream:
            while count := stream.readinto(block):
                value = crc32(block[:count], value)
    except OSError:
        return None
    return value


def read(path: str) -> bytes:
    try:
        with open(path, "rb") as stream:
            return stream.read()
    except OSError:
        return b""


def _prepare(slot: str, with_model: bool, **remarks: "str | None") -> "tuple[Any, str]":
    """Give the slot's gateway, or leave no trace of the attempt and say why it failed."""
    sys.path.insert(0, slot + "/lib")
    try:
        from vibdiag_firmware import board

        return board.prepare(slot, board.load_model(slot) if with_model else None, **remarks), ""
    except Exception as error:
        why = str(error) or type(error).__name__
    sys.path.pop(0)
    for name in list(sys.modules):
        if name.startswith("vibdiag_"):
            del sys.modules[name]
    return None, why


def _serve(slot: str, gateway: "Any") -> None:
    if read(STARTED) != slot.encode():
        try:
            with open(STARTED, "w") as stream:
                stream.write(slot)
        except OSError:
            pass  # A full flash is no reason not to diagnose.
    gc.collect()
    sys.modules["vibdiag_firmware.board"].serve(gateway)
