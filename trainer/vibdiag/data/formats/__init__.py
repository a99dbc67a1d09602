"""One reader for each format. Each has `read(path, options) -> list[Table]`, and is imported when needed."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from vibdiag.data.assembly import assemble
from vibdiag.data.recording import Recording
from vibdiag.data.table import NotARecording, Options
from vibdiag.errors import InputError

READERS = {
    suffix: reader
    for reader, suffixes in {
        "wav": ".wav .wave .flac .w64 .rf64 .aif .aiff",
        "npy": ".npy",
        "matlab": ".mat",
        "workbook": ".xlsx .xlsm",
        "tdms": ".tdms",
        "uff": ".uff .unv .uff58 .uf",
        "edge_impulse": ".json",
    }.items()
    for suffix in suffixes.split()
}
EXTRA = {"h5py", "nptdms", "pyuff"}


def reader_for(path: Path) -> str:
    return READERS.get(path.suffix.lower(), "delimited")


def read_file(path: Path, options: Options) -> list[Recording]:
    with reading(path):
        tables = import_module(f"{__name__}.{reader_for(path)}").read(path, options)
    return assemble(path, tables, options)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn whatever a format's library raises into one clear message."""
    if not path.exists():
        raise InputError(f"{path} does not exist. Check its name.")
    if not path.is_file() or not path.stat().st_size:
        raise NotARecording(path, "it is empty, or not an ordinary file.")
    try:
        yield
    except (InputError, MemoryError):
        raise
    except ImportError as error:
        if error.name not in EXTRA:
            raise
        raise InputError(
            f'Reading {path} needs {error.name}. In vibdiag\'s source folder, run: pip install ".[formats]"'
        ) from error
    except Exception as error:
        if isinstance(error, OSError) and error.errno and error.filename:
            raise
        cause = getattr(error, "error_string", str(error))[:200]
        raise InputError(
            f"{path} could not be read ({cause}). It may be cut short, damaged, or not the format that its "
            "name says: copy or export it again."
        ) from error
