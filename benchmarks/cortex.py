"""Runs a script on MicroPython's qemu port, on QEMU's Cortex-M4F (`mps2-an386`).

Under `-icount shift=0`, a microsecond of `time.ticks_us` is exactly 1,000 instructions.
"""

import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

import mpy_cross
from mpremote.romfs import VfsRomWriter

import vibdiag_edge

FILES_AT = 0x21000000  # 16 MB of RAM that the port leaves alone
USABLE = 16 / (16 + 3 / 8)  # of a heap: each block of 16 bytes takes 3 bits in the collector's tables

# Bytecode in a ROM file system would run in place. A board's is copied to the heap, so this one's is too.
PRELUDE = """
import gc, io, sys, uctypes, vfs
class Flash:
    rom = vfs.VfsRom(uctypes.bytearray_at({at}, {size}))
    mount = umount = chdir = lambda *_: None
    def stat(self, path):
        return self.rom.stat(path)
    def open(self, path, mode):
        file = self.rom.open(path, mode)
        return io.BytesIO(file.read()) if path.endswith(".mpy") else file
vfs.mount(Flash(), "/")
gc.collect()
surplus = gc.mem_free() + gc.mem_alloc() - {usable}
ballast = bytearray(max(surplus, 0) if {usable} else 0)
import job
"""


class BoardError(Exception):
    """The script raised. The message is MicroPython's traceback."""


def run(
    firmware: Path, script: str, files: Mapping[str, bytes], heap: int = 0, options: Sequence[str] = ()
) -> str:
    """Return what `script` prints. It can import vibdiag_edge and read `files`.

    `heap` (bytes, the collector's tables included) shrinks the firmware's own, by filling the rest.
    """
    image = _file_system({**files, "job.mpy": _compiled("job.py", script)})
    prelude = PRELUDE.format(at=FILES_AT, size=len(image), usable=int(heap * USABLE))
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "files").write_bytes(image)
        command = [
            *(
                "qemu-system-arm",
                "-machine",
                "mps2-an386",
                "-icount",
                "shift=0",
                "-kernel",
                firmware.resolve(),
            ),
            *("-display", "none", "-monitor", "none", "-serial", "stdio", "-semihosting", *options),
            *("-device", f"loader,file=files,addr={FILES_AT},force-raw=on"),
        ]
        with subprocess.Popen(command, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as qemu:
            try:
                _read_until(qemu, b">>> ")
                qemu.stdin.write(b"\x01" + prelude.encode() + b"\x04")  # the raw REPL
                qemu.stdin.flush()
                _read_until(qemu, b">OK")
                output, error = _read_until(qemu, b"\x04"), _read_until(qemu, b"\x04")
            finally:
                qemu.kill()
    if error:
        raise BoardError(output + error)
    return output


def heap_of(firmware: Path) -> int:
    """The size of the firmware's own heap, to the nearest KB."""
    usable = int(run(firmware, "import gc; print(gc.mem_free() + gc.mem_alloc())", {}))
    return round(usable / USABLE / 1024) * 1024


def _read_until(qemu: subprocess.Popen, end: bytes) -> str:
    text = bytearray()
    while not text.endswith(end):
        byte = qemu.stdout.read(1)
        if not byte:
            raise BoardError(f"QEMU ended after: {text[-2000:].decode()}")
        text += byte
    return text[: -len(end)].decode().replace("\r\n", "\n")


def _file_system(files: Mapping[str, bytes]) -> bytes:
    writer = VfsRomWriter()
    for name, data in files.items():
        writer.mkfile(name, data)
    writer.opendir("vibdiag_edge")
    for name, bytecode in _runtime().items():
        writer.mkfile(name, bytecode)
    writer.closedir()
    return writer.finalise()


@cache
def _runtime() -> dict[str, bytes]:
    paths = sorted(Path(vibdiag_edge.__path__[0]).glob("*.py"))
    return {path.stem + ".mpy": _compiled(path.name, path.read_text(encoding="utf-8")) for path in paths}


def _compiled(name: str, source: str) -> bytes:
    compiler = mpy_cross.run("-s", name, "-o", "-", "-", stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    bytecode, _ = compiler.communicate(source.encode())
    if compiler.returncode:
        raise BoardError(f"{name} does not compile")
    return bytecode
