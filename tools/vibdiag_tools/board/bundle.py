"""The files that a MicroPython board runs."""

import ast
import io
import json
import subprocess
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import vibdiag_edge
import vibdiag_firmware
from vibdiag.errors import InputError
from vibdiag.files import atomic_write
from vibdiag_edge.features import module_of
from vibdiag_edge.limits import MAX_MODEL_BYTES
from vibdiag_firmware.board import MODEL, SETTINGS
from vibdiag_tools.settings import load_settings

MAIN = b'''"""Starts the vibdiag gateway."""

from vibdiag_firmware.board import main

main()
'''
EDGE, FIRMWARE = (Path(package.__path__[0]) for package in (vibdiag_edge, vibdiag_firmware))
# The runtime imports these by name, and only for a model that uses them.
ON_DEMAND = {"lcd", "lmd", "svm", "vpm"}


class Bundle:
    """A model, or none, with its settings and the code that runs them. Bad input is refused at once."""

    def __init__(self, model: Path | None = None, config: Path | None = None) -> None:
        self.model: Any = None
        self._data: dict[str, bytes] = {}
        if model:
            self._data[MODEL] = _read_model(model)
            try:
                self.model = vibdiag_edge.load_stream(io.BytesIO(self._data[MODEL]))
            except vibdiag_edge.ModelError as error:
                raise InputError(f"{model}: {error}") from error
        self.settings = load_settings(config, "micropython", self.model)
        self._data[SETTINGS] = json.dumps(self.settings, sort_keys=True, ensure_ascii=False).encode()

    def files(self, bytecode: int | None = None) -> dict[str, bytes]:
        """Contents by path, but for main.py. Code is precompiled if the board's `bytecode` version allows."""
        edge = [EDGE / f"{name}.py" for name in _edge_modules(self.model)]
        firmware = [path for path in FIRMWARE.rglob("*.py") if _runs_from_slot(path)]
        code = {
            f"lib/{path.relative_to(EDGE.parent if path in edge else FIRMWARE.parent).as_posix()}": path
            for path in sorted(edge) + sorted(firmware)
        }
        if bytecode is not None and bytecode == _compiled(EDGE / "limits.py")[1]:
            return {name[:-2] + "mpy": _compiled(path) for name, path in code.items()} | self._data
        return {name: path.read_bytes() for name, path in code.items()} | self._data

    def save(self, folder: Path) -> None:
        """Write the bundle into a new or empty folder, or over an earlier bundle."""
        files = {"main.py": MAIN, **self.files()}
        main = folder / "main.py"
        if folder.exists() and any(folder.iterdir()) and not (main.is_file() and main.read_bytes() == MAIN):
            raise InputError(f"{folder} holds files that are not a MicroPython bundle. Choose another -o.")
        if MODEL not in files and (folder / MODEL).exists():
            raise InputError(f"{folder} holds a model, and this bundle has none. Choose another -o.")
        for name, contents in files.items():
            with atomic_write(folder / name) as stream:
                stream.write(contents)


def _read_model(path: Path) -> bytes:
    with path.open("rb") as stream:
        return stream.read(MAX_MODEL_BYTES + 1)


def _runs_from_slot(path: Path) -> bool:
    return path.relative_to(FIRMWARE).parts[0] not in ("linux", "sender.py", "slots.py")


def _edge_modules(model: Any) -> set[str]:
    everything = {path.stem for path in EDGE.glob("*.py")}
    wanted = set()
    if model:
        wanted = {model.description["classifier"]["type"], *map(module_of, model.features)}
    return _with_imports((everything - _with_imports(ON_DEMAND)) | (wanted & everything))


def _with_imports(modules: set[str]) -> set[str]:
    found = modules.union(*map(_imported_by, modules))
    return found if found == modules else _with_imports(found)


@cache
def _imported_by(module: str) -> set[str]:
    """The modules of the edge runtime that one of them imports."""
    names = set()
    for node in ast.walk(ast.parse((EDGE / f"{module}.py").read_bytes())):
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith(EDGE.name):
            names |= {str(node.module).rpartition(".")[2], *(alias.name for alias in node.names)}
    return names & {path.stem for path in EDGE.glob("*.py")}


@cache
def _compiled(path: Path) -> bytes:
    """The .mpy file, whose second byte is its bytecode version."""
    import mpy_cross

    with TemporaryDirectory() as scratch:
        output = Path(scratch, "module.mpy")
        process = mpy_cross.run("-s", path.name, "-o", str(output), str(path))
        if process.wait():
            raise subprocess.CalledProcessError(process.returncode, process.args)
        return output.read_bytes()
