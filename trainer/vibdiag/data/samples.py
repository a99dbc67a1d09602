"""Where a recording's samples are kept until they are needed."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np


class Samples(Protocol):
    def read(self, first: int, count: int) -> np.ndarray:
        """Frames `first` to `first + count`, as float64 of shape (count, columns)."""


@dataclass(frozen=True, eq=False)
class InMemory:
    values: np.ndarray

    def read(self, first: int, count: int) -> np.ndarray:
        return self.values[first : first + count].astype(np.float64)
