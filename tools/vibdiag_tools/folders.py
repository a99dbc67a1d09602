"""Writing a bundle without harming what is in its folder."""

from pathlib import Path

from vibdiag.errors import InputError
from vibdiag.files import atomic_write


def save_bundle(folder: Path, files: dict[str, bytes]) -> None:
    """Write into a new or empty folder, or over an earlier bundle of this kind, known by its main.py."""
    main = folder / "main.py"
    is_bundle = main.is_file() and main.read_bytes() == files["main.py"]
    if folder.exists() and any(folder.iterdir()) and not is_bundle:
        raise InputError(f"{folder} holds files that are not a bundle for this target. Choose another -o.")
    if "model.vib" not in files and (folder / "model.vib").exists():
        raise InputError(f"{folder} holds a model, and this bundle has none. Choose another -o.")
    for name, contents in files.items():
        with atomic_write(folder / name) as stream:
            stream.write(contents)
