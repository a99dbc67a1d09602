"""The files that a MicroPython board runs."""

import copy
import json
import re
import shutil
import subprocess
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from vibdiag.errors import InputError
from vibdiag_firmware.board import MACHINE, MODEL, SETTINGS
from vibdiag_tools.board import contents
from vibdiag_tools.board.library import rom_image
from vibdiag_tools.board.linker import linked
from vibdiag_tools.config.settings import load_settings
from vibdiag_tools.folders import KEPT_CONFIG, save_bundle
from vibdiag_tools.loading import load_model

# A board that was given a bundle is known by this text, or by the next, so they must not change.
MAIN = b'''"""Starts the vibdiag gateway."""

import gc

gc.threshold(4096)  # keeps the heap in one piece while the code loads

from vibdiag_firmware.board import main

main()
'''
# The code lies in a folder of its own, or it would take the place of a later bundle's.
ROM_FOLDER = "vibdiag-code"
ROM_MAIN = MAIN.replace(
    b"import gc\n", b'import gc\nimport sys\n\nsys.path.insert(0, "/rom/%s")' % ROM_FOLDER.encode()
)
CONFIG = "gateway.toml"
KEY, ROM_IMAGE = "names.txt", "code.romfs"
# Without line numbers, which take 3 KB of the heap.
OPTIMISED = "-O3"


class Bundle:
    """Settings and code, with a model, a machine, both or neither. Bad input is refused at once."""

    def __init__(
        self, model: Path | None = None, config: Path | None = None, machine: Path | None = None
    ) -> None:
        self.model: Any = load_model(Path(model)) if model else None
        self.machine: Any = self.model and self.model.description["machine"]
        self._data = {MODEL: Path(model).read_bytes()} if model else {}
        if machine:
            from vibdiag.machine import load_machine

            self.machine = load_machine(Path(machine))
            self._data[MACHINE] = _json(self.machine)
        self._configure(config)

    def with_config(self, text: bytes) -> "Bundle":
        """The same model, under a gateway.toml that was read from a board."""
        other = copy.copy(self)
        with TemporaryDirectory() as scratch:
            path = Path(scratch, CONFIG)
            path.write_bytes(text)
            try:
                other._configure(path)
            except InputError as error:
                cause = str(error).removeprefix(f"{path}: ")
                raise InputError(
                    f"the board's settings do not suit: {cause} Give others with --config."
                ) from error
        return other

    def _configure(self, config: Path | None) -> None:
        self.settings = load_settings(config, "micropython", self.model, self.machine)
        self.config = Path(config).read_bytes() if config else None
        self._data = self._data | {SETTINGS: _json(self.settings)}

    def files(self, bytecode: int | None = None, script: str = "") -> dict[str, bytes]:
        """Contents by path, but for main.py. Code is linked and compiled if the board's `bytecode` allows.

        The names in a `script` that is to run beside it are then left as they are.
        """
        parts = contents.parts(self.model, self.machine, self.settings)
        paths = contents.modules(parts)
        if bytecode is None or bytecode != bytecode_version():
            return {f"lib/{path}.py": contents.source(path).encode() for path in paths} | self._data
        kinds = [kind for _, _, kind, _ in self.model.description["measured"]] if self.model else []
        outside = frozenset([*re.findall(r"\w+", f"{contents.OUTSIDE} {script}"), *kinds])
        return _library(tuple(paths), tuple(contents.resident(parts)), outside) | self._data

    def for_rom(self) -> tuple[dict[str, bytes], dict[str, bytes]]:
        """The files for a board's flash, with main.py, and those for its ROM file system."""
        files = {"main.py": ROM_MAIN, **self.files(bytecode_version())}
        code = [path for path in files if path.startswith("lib/")]
        return files, {ROM_FOLDER + path.removeprefix("lib"): files.pop(path) for path in code}

    def save(self, folder: Path, for_rom: bool = False) -> None:
        files, rom = self.for_rom() if for_rom else ({"main.py": MAIN, **self.files()}, {})
        files |= {ROM_IMAGE: rom_image(rom)} if rom else {}
        save_bundle(folder, files | ({KEPT_CONFIG: self.config} if self.config else {}))
        # What an earlier bundle of the other kind left.
        for package in contents.FOLDERS if for_rom else ():
            shutil.rmtree(folder / "lib" / package, ignore_errors=True)
        for name in () if for_rom else (ROM_IMAGE, KEY):
            (folder / name).unlink(missing_ok=True)


@cache
def _library(paths: tuple[str, ...], resident: tuple[str, ...], outside: frozenset[str]) -> dict[str, bytes]:
    names = {path: path.removesuffix("/__init__").replace("/", ".") for path in paths}
    sources = {names[path]: contents.source(path) for path in paths}
    code, key = linked(sources, [names[path] for path in resident], contents.ENTRIES, outside)
    files = {f"lib/{name.replace('.', '/')}.mpy": compiled(name, text) for name, text in code.items()}
    return files | {KEY: key.encode()}


def bytecode_version() -> int:
    """That of the code that mpy-cross makes: the second byte of a .mpy file."""
    return compiled("", "")[1]


@cache
def compiled(name: str, source: str) -> bytes:
    """The bytecode of `source`. Tracebacks give `name` as its file."""
    import mpy_cross

    with TemporaryDirectory() as scratch:
        path = Path(scratch, "module.py")
        path.write_text(source, encoding="utf-8")
        process = mpy_cross.run(OPTIMISED, "-s", name, str(path))
        if process.wait():
            raise subprocess.CalledProcessError(process.returncode, process.args)
        return path.with_suffix(".mpy").read_bytes()


def _json(data: dict[str, Any]) -> bytes:
    return json.dumps(data, sort_keys=True, ensure_ascii=False).encode()
