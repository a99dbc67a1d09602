"""Fuzzy entropy of 2500 samples against EntropyHub's: how many times as fast, and how far apart."""

import time
import timeit

import numpy as np
from EntropyHub import FuzzEn

import vibdiag

SAMPLES = 2500


def entropyhub(x: np.ndarray) -> float:
    return FuzzEn((x - x.mean()) / x.std(), m=2, r=(0.15, 2))[0][-1]


def seconds(function, x: np.ndarray, calls: int) -> float:
    return min(timeit.repeat(lambda: function(x), timer=time.process_time, number=calls, repeat=3)) / calls


def main() -> None:
    k, noise = np.arange(SAMPLES), np.random.default_rng(0).normal(size=SAMPLES)
    signals = {
        "noise": noise,
        "two tones": np.sin(0.3 * k) + 0.5 * np.sin(1.7 * k),
        "impacts": np.exp(-(k % 110) / 8) * np.cos(1.9 * k) + 0.05 * noise,
        "an ISC": vibdiag.lcd(noise)[1],
    }
    for name, x in signals.items():
        ratio = seconds(entropyhub, x, 1) / seconds(vibdiag.fuzzy_entropy, x, 200)
        difference = abs(entropyhub(x) - vibdiag.fuzzy_entropy(x))
        print(f"{name}: {ratio:.0f} times EntropyHub's speed; the values differ by {difference:.4f}")


if __name__ == "__main__":
    main()
