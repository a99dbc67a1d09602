"""Folders: one sub-folder per label, and stray files passed over."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from vibdiag.data.formats import read_file
from vibdiag.data.labels import folder_label, is_hidden
from vibdiag.data.manifest import open_manifest
from vibdiag.data.notices import notice
from vibdiag.data.recording import Recording
from vibdiag.data.table import NotARecording, Options

# These cannot be recordings. Any other file is read, or is named in a notice.
OTHER_SUFFIX = re.compile(
    r"[.](md|pdf|docx?|odt|rtf|pptx?|html?|png|jpe?g|gif|bmp|svg|heic"
    r"|py|ipynb|m|toml|ini|ya?ml|lnk|url|vib|onnx|tdms_index)",
    re.IGNORECASE,
)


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
        if is_hidden(path.name):
            continue
        if not path.is_dir():
            if not OTHER_SUFFIX.fullmatch(path.suffix):
                yield path
        elif path.resolve() not in seen:
            yield from _files(path, seen | {path.resolve()})
