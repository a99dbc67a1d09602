"""Folders: one sub-folder per label, and stray files passed over."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from vibdiag.data.formats import read_file
from vibdiag.data.labels import folder_label
from vibdiag.data.manifest import open_manifest
from vibdiag.data.notices import notice
from vibdiag.data.recording import Recording
from vibdiag.data.table import NotARecording, Options

SYSTEM_NAMES = {"__macosx", "thumbs.db", "desktop.ini", "$recycle.bin", "system volume information"}
# These cannot be recordings. Any other file is read, or is named in a notice.
OTHER_SUFFIXES = {
    *[".md", ".pdf", ".doc", ".docx", ".odt", ".rtf", ".ppt", ".pptx", ".htm", ".html", ".png", ".jpg", ".jpeg", ".gif", ".bmp", ".svg", ".heic"],
    *[".py", ".ipynb", ".m", ".toml", ".ini", ".yaml", ".yml", ".lnk", ".url", ".vib", ".onnx", ".tdms_index"],
}


def read_folder(root: Path, options: Options) -> Iterator[Recording]:
    for path in _files(root, {root.resolve()}):
        folders = path.relative_to(root).parts[:-1]
        try:
            if open_manifest(path):
                raise NotARecording(path, "it is a manifest. To use it, give it in place of the folder.")
            recordings = read_file(path, options)
        except NotARecording as stray:
            notice(path, f"skipped, as {stray.reason}")
            continue
        for recording in recordings:
            yield replace(recording, label=folder_label(folders[0]) if folders else None)


def _files(folder: Path, seen: set[Path]) -> Iterator[Path]:
    """In the same order on every system, and through links, but never round a loop of them."""
    for path in sorted(folder.iterdir(), key=lambda path: path.name):
        if path.name.startswith((".", "~$")) or path.name.lower() in SYSTEM_NAMES:
            continue
        if not path.is_dir():
            if path.suffix.lower() not in OTHER_SUFFIXES:
                yield path
        elif path.resolve() not in seen:
            yield from _files(path, seen | {path.resolve()})
