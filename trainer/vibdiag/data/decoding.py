"""Bytes to text, for files as editors, Windows and spreadsheets save them: UTF-8, UTF-16 or cp1252."""

import logging
import os
from collections.abc import Iterator
from typing import Any

from vibdiag.data.limits import MAX_LINE, MAX_TEXT_BYTES
from vibdiag.errors import InputError


def read_text(path: str | os.PathLike[str], limit: int = MAX_TEXT_BYTES) -> str:
    """A small text file, without its byte order mark."""
    with open(path, "rb") as stream:
        size = os.fstat(stream.fileno()).st_size
        if size > limit:
            raise InputError(
                f"{path} is over the limit of {limit >> 20} MB for its kind. Is it the right file?"
            )
        return _decode(stream.read(size or MAX_TEXT_BYTES)).unicode_markup or ""


def read_lines(path: str | os.PathLike[str]) -> Iterator[str]:
    """The lines of a text file of any size."""
    with open(path, "rb") as stream:
        encoding = _decode(stream.read(1 << 16)).original_encoding
    with open(path, encoding=encoding or "utf-8", errors="replace") as text:
        while line := text.readline(MAX_LINE + 1):
            if len(line) > MAX_LINE:
                raise InputError(
                    f"{path} has a line over the limit of {MAX_LINE:,} characters. Save one sample per line."
                )
            # A logger that loses power leaves NULs, and DOS tools a Ctrl-Z.
            yield line.strip("\ufeff\0\x1a")


def _decode(content: bytes) -> Any:
    from bs4 import UnicodeDammit

    logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # it takes an empty file for a failure
    return UnicodeDammit(content, user_encodings=["utf-8", "cp1252", "latin-1"])
