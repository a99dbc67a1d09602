"""The whole job, on a simulated pump."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from vibdiag import simulation
from vibdiag.data import read_recordings, recordings_for, save_recording
from vibdiag.diagnosis import evaluate
from vibdiag.errors import InputError
from vibdiag.training import train
from vibdiag_tools.summaries import training_summary


def run_demo(folder: Path) -> Iterator[str]:
    """Give the demo's output as it goes."""
    recordings, fresh, model_path = folder / "recordings", folder / "fresh", folder / "model.vib"
    rng = np.random.default_rng(0)
    yield f"1. Simulating a piston pump in six states (not real data): {recordings}/<label>/*.wav"
    _simulate(recordings, runs=3, seconds=5, rng=rng)
    _simulate(fresh, runs=1, seconds=1, rng=rng)

    yield "2. Training"
    trained = train(recordings, window=simulation.WINDOW, unit="g", recipe="paper")
    trained.save(model_path)
    yield training_summary(trained, model_path)
    scores = evaluate(trained.model, recordings_for(trained.model, fresh))
    yield f"3. Fresh simulated windows on numpy: {scores.right:.0%} of {scores.windows} right"


def _simulate(root: Path, runs: int, seconds: float, rng: np.random.Generator) -> None:
    for label in simulation.CLASSES:
        for run in range(1, runs + 1):
            path = root / label / f"simulated-{run}.wav"
            samples = simulation.simulate_pump(label, seconds, rng)
            if not path.exists():
                save_recording(path, samples, simulation.RATE)
                continue
            found = read_recordings(path)[0].read()
            if found.shape != samples.shape or not np.allclose(found, samples, atol=1e-5):
                raise InputError(f"{path} is not the demo's own, and is not overwritten. Choose another -o.")
