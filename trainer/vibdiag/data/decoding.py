"""Bytes to text, for files as editors, Windows and spreadsheets save them."""

from pathlib import Path

from charset_normalizer import from_bytes


def read_text(path: Path) -> str:
    return str(from_bytes(path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=9).best())
