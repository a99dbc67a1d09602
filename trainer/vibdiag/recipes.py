"""A recipe configures the one pipeline: its candidate features, its selector and its classifier."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from vibdiag.bands import band_bins, loudest_band
from vibdiag.classifier import TableClassifier
from vibdiag.dataset import Dataset
from vibdiag.errors import InputError
from vibdiag.selection import FuzzyEntropySelector, Selector
from vibdiag.vpmcd import ImprovedVPMCD

PLAIN_FEATURES = (
    *("peak", "mean_square", "variance", "std", "rms"),
    *("waveform_factor", "crest_factor", "impulse_factor", "skewness", "kurtosis"),
    *("band_ratio_high", "band_ratio_low"),
)
PAPER_FEATURES = (*PLAIN_FEATURES, "isc_svd_entropy", "isc1_fuzzy_entropy", "isc2_fuzzy_entropy")
KNOWN_FEATURES = PAPER_FEATURES


@dataclass(frozen=True)
class Options:
    """The user's choices that reach a recipe's parts."""

    features: int | str | tuple[str, ...] = 5  # a count, "auto", or names
    seed: int = 0
    band: tuple[float, float] | None = None


@dataclass(frozen=True)
class Recipe:
    name: str
    features: tuple[str, ...]  # measured on every channel
    selector: Callable[[Options], Selector]
    classifier: Callable[[Options], TableClassifier]
    overlap: bool = False  # whether training windows overlap by half


RECIPES = {
    recipe.name: recipe
    for recipe in (
        Recipe(
            "paper",
            PAPER_FEATURES,
            selector=lambda options: FuzzyEntropySelector(options.features),  # type: ignore[arg-type]
            classifier=lambda options: ImprovedVPMCD(),
        ),
    )
}


def recipe_named(name: str) -> Recipe:
    if name not in RECIPES:
        raise InputError(f"--recipe is one of {', '.join(RECIPES)}, not {name}")
    return RECIPES[name]


def channel_settings(dataset: Dataset, names: list[str], options: Options) -> list[dict[str, Any]]:
    """What each channel's features among `names` learn from the recordings before they can be measured."""
    settings: list[dict[str, Any]] = [{} for _ in dataset.channels]
    if any(name.startswith("band_ratio") for name in names):
        healthy = dataset.sample(dataset.healthy)
        for channel, learned in enumerate(settings):
            if options.band:
                learned["band"] = band_bins(options.band, dataset.rate, dataset.window)
            else:
                learned["band"] = loudest_band(healthy[:, channel])
    return settings
