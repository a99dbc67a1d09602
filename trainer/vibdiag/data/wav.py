"""WAV and the other formats of libsndfile."""

import io
import os
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile

from vibdiag.data.recording import Recording
from vibdiag.errors import InputError
from vibdiag.files import atomic_write

# A WAV header holds only whole hertz, so a measured rate goes in the comment.
EXACT_RATE = re.compile(r"rate=(\d+\.\d+) Hz")


@dataclass(frozen=True)
class Sound:
    path: Path

    def read(self, first: int, count: int) -> np.ndarray:
        return soundfile.read(self.path, count, first, always_2d=True)[0]


def read(path: Path) -> Recording:
    with soundfile.SoundFile(path) as sound:
        exact = EXACT_RATE.fullmatch(sound.comment)
        rate = float(exact[1] if exact else sound.samplerate)
        columns = tuple(range(sound.channels))
        return Recording(path, rate, tuple(map(str, columns)), sound.frames, Sound(path), columns)


def save_recording(path: str | os.PathLike[str], samples: np.ndarray, rate: float) -> None:
    """Write `samples` (channels, frames) exactly, as a new WAV file that appears whole or not at all."""
    if os.path.lexists(path):
        raise InputError(f"{path} exists, and a recording is never overwritten. Choose another name.")
    frames = np.atleast_2d(np.asarray(samples, np.float64)).T
    with np.errstate(over="ignore"):
        subtype = "FLOAT" if np.array_equal(frames, frames.astype(np.float32), equal_nan=True) else "DOUBLE"
    content = io.BytesIO()
    with soundfile.SoundFile(
        content, "w", max(1, round(rate)), frames.shape[1], subtype, format="WAV"
    ) as sound:
        sound.comment = f"rate={float(rate)!r} Hz"
        sound.write(frames)
    with atomic_write(path) as stream:
        stream.write(content.getbuffer())
