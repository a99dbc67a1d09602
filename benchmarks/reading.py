"""Time and memory to stream a recording's windows: six minutes against an hour, 3 channels at 6400 Hz.

Run: python benchmarks/reading.py    (Linux; it writes about 1.2 GB of temporary files)
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import soundfile

RATE = 6400
SECOND = np.random.default_rng(0).normal(size=(RATE, 3))
STREAM = """
import sys, vibdiag.data
[recording] = vibdiag.data.read_recordings(sys.argv[1])
assert sum(1 for _ in recording.windows(2048)) == int(sys.argv[2])
"""


def write_wav(path: Path, seconds: int) -> None:
    with soundfile.SoundFile(path, "w", RATE, 3, "FLOAT") as sound:
        for _ in range(seconds):
            sound.write(SECOND)


def write_csv(path: Path, seconds: int) -> None:
    tails = [f"{n / RATE:.6f},{x:.4f},{y:.4f},{z:.4f}\n"[1:] for n, (x, y, z) in enumerate(SECOND)]
    with path.open("w") as text:
        text.write("time,x,y,z\n")
        for second in range(seconds):
            text.write(str(second).join(["", *tails]))


def measure(path: Path, seconds: int) -> tuple[float, float]:
    """CPU seconds and peak megabytes of a fresh process."""
    child = subprocess.Popen([sys.executable, "-c", STREAM, path, str(seconds * RATE // 2048)])
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"reading {path.name} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    for name, write in (("run.wav", write_wav), ("run.csv", write_csv)):
        results = []
        for seconds in (360, 3600):
            with tempfile.TemporaryDirectory() as folder:
                write(Path(folder, name), seconds)
                results.append(measure(Path(folder, name), seconds))
        (short, small), (long, large) = results
        print(f"{name}: {long / short:.1f} times the time ({long:.1f} s), {small:.0f} MB to {large:.0f} MB")


if __name__ == "__main__":
    main()
