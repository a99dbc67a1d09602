"""Writing a bundle without harming what is in its folder."""

from pathlib import Path

from vibdiag.errors import InputError
from vibdiag.files import atomic_write

KEPT_CONFIG = "lib/gateway.toml"


def config_for(folder: Path, given: Path | None) -> Path | None:
    """A new model must not cost a gateway its sensor and its alarm pin, so a bundle's settings carry over."""
    kept = folder / KEPT_CONFIG
    return given or (kept if kept.is_file() else None)


def save_bundle(folder: Path, files: dict[str, bytes]) -> None:
    """Write into a new or empty folder, or over a bundle of this kind, known by how its main.py begins."""
    main = folder / "main.py"
    is_bundle = main.is_file() and main.read_bytes().splitlines()[:1] == files["main.py"].splitlines()[:1]
    if folder.exists() and any(folder.iterdir()) and not is_bundle:
        raise InputError(f"{folder} holds files that are not a bundle for this target. Choose another -o.")
    if "model.vib" not in files and (folder / "model.vib").exists():
        raise InputError(f"{folder} holds a model, and this bundle has none. Choose another -o.")
    # One left from the earlier bundle would take the place of the new model's own.
    (folder / "machine.json").unlink(missing_ok=True)
    for name, contents in files.items():
        with atomic_write(folder / name) as stream:
            stream.write(contents)
