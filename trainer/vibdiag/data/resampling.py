"""Lowering a recording's rate, a block at a time."""

from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np
from scipy import signal

from vibdiag.data.recording import Recording

REACH = 64  # half the filter's length, in frames at the new rate


@dataclass(frozen=True, eq=False)
class Resampled:
    source: Recording
    up: int
    down: int
    taps: np.ndarray

    def read(self, first: int, count: int) -> np.ndarray:
        # Reading starts where both grids share a sample, so that blocks join without a seam.
        cycle = max(0, first - REACH) // self.up
        begin = cycle * self.down
        end = min(self.source.frames, (first + count + REACH) * self.down // self.up + 1)
        block = self.source.read(begin, end - begin)
        lowered = signal.resample_poly(block, self.up, self.down, 1, self.taps, padtype="symmetric")
        return lowered[:, first - cycle * self.up :][:, :count].T


def resample(recording: Recording, rate: float) -> Recording:
    down, up = Fraction(recording.rate / rate).limit_denominator(1000).as_integer_ratio()
    taps = signal.firwin(2 * REACH * down + 1, 0.955 / down, window=("kaiser", 9))
    return replace(
        recording,
        rate=rate,
        frames=recording.frames * up // down,
        samples=Resampled(recording, up, down, taps),
        columns=tuple(range(len(recording.channels))),
        first=0,
    )
