"""A small made-up machine, for tests of behaviour that need no real recordings."""

import numpy as np

from vibdiag.data import save_recording

RATE = 2000
WINDOW = 256
TONES = {"normal": 110, "imbalance": 270, "bearing": 630}


def signal(hertz, frames=WINDOW, channels=1, seed=0, rate=RATE):
    rng = np.random.default_rng([seed, int(hertz)])
    phases = rng.uniform(0, 2 * np.pi, (channels, 1))
    return np.sin(2 * np.pi * hertz * np.arange(frames) / rate + phases) + 0.3 * rng.normal(
        size=(channels, frames)
    )


def write_machine(folder, tones=TONES, runs=2, windows=12, channels=1):
    for label, hertz in tones.items():
        for run in range(runs):
            save_recording(
                folder / label / f"{run}.wav", signal(hertz, windows * WINDOW, channels, run + 1), RATE
            )
    return folder
