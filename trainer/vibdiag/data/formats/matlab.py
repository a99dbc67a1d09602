"""MATLAB files, versions 4 to 7.3. Only numbers are taken, from variables and the fields of structures."""

import math
import warnings
from collections.abc import Iterator
from concurrent.futures.process import BrokenProcessPool
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from joblib.externals import loky
from scipy import io

from vibdiag.data.cells import words
from vibdiag.data.table import Options, Table, check_size, is_signal

RATE_NAMES = {"fs", "sr", "rate", "samplerate", "samplingrate", "samplingfrequency", "samplefrequency"}


def read(path: Path, options: Options) -> list[Table]:
    with path.open("rb") as stream:
        is_hdf5 = io.matlab.matfile_version(stream)[0] == 2
    variables = dict(_version_73(path)) if is_hdf5 else _older(path)
    rates = {
        float(values.item())
        for name, values in variables.items()
        if values.size == 1 and values.dtype.kind in "iuf" and "".join(words(_field(name))) in RATE_NAMES
    }
    rate = rates.pop() if len(rates) == 1 else None
    fields = list(map(_field, variables))
    return [
        Table.of(field if fields.count(field) == 1 else name, values, rate)
        for field, (name, values) in zip(fields, variables.items(), strict=True)
        if is_signal(values)
    ]


def _field(name: str) -> str:
    return name.rpartition(".")[2]


def _older(path: Path) -> dict[str, np.ndarray]:
    """scipy's reader can crash on a damaged file, so it runs in a process of its own."""
    try:
        return _worker().submit(_load, path.absolute()).result()
    except BrokenProcessPool as error:
        _worker.cache_clear()
        raise ValueError("its structure is broken") from error


@cache
def _worker() -> loky.ProcessPoolExecutor:
    return loky.ProcessPoolExecutor(1, env={"PYTHONFAULTHANDLER": ""})


def _load(path: Path) -> dict[str, np.ndarray]:
    with path.open("rb") as stream, warnings.catch_warnings(action="ignore"):
        listed = io.whosmat(stream)
        check_size(path, sum(8 * math.prod(shape) for _, shape, _ in listed))
        variables = io.loadmat(stream, simplify_cells=True)
    names = [name for name, _, _ in listed if not name.startswith("__")]
    return dict(found for name in names for found in _flatten(name, variables.get(name)))


def _flatten(name: str, value: Any) -> Iterator[tuple[str, np.ndarray]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _flatten(f"{name}.{key}", inner)
    elif isinstance(value, list) or (isinstance(value, np.ndarray) and value.dtype == object):
        for index, inner in enumerate(value if isinstance(value, list) else value.flat):
            yield from _flatten(f"{name}[{index}]", inner)
    elif isinstance(value, np.ndarray | int | float):
        yield name, np.asarray(value)


def _version_73(path: Path) -> Iterator[tuple[str, np.ndarray]]:
    import h5py

    datasets = {}

    def visit(name: str, item: Any) -> None:
        # Text and logicals are stored as integers, and HDF5 can point into other files.
        if (
            isinstance(item, h5py.Dataset)
            and not (name.startswith("#") or item.external or item.is_virtual)
            and item.attrs.get("MATLAB_class") not in (b"char", b"logical")
            and item.dtype.kind in "iuf"
        ):
            datasets[name.replace("/", ".")] = item

    with h5py.File(path, "r") as file:
        file.visititems(visit)
        check_size(path, sum(dataset.nbytes for dataset in datasets.values()))
        for name, dataset in datasets.items():
            yield name, np.asarray(dataset)
