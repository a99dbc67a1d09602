"""What vibdiag is measured against: features like Edge Impulse's spectral block, under common classifiers."""

import numpy as np
from scipy.signal import welch
from scipy.stats import kurtosis, skew
from sklearn.base import BaseEstimator
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

SPECTRUM_POINTS = (64, 256)


def spectral_features(window: np.ndarray, points: int = 256) -> np.ndarray:
    """Per channel of a (channels, samples) window: RMS, skewness, kurtosis and a log Welch spectrum."""
    spectrum = np.log10(welch(window, nperseg=points)[1][:, 1:] + 1e-20)
    statistics = window.std(axis=1), skew(window, axis=1), kurtosis(window, axis=1)
    return np.column_stack([*statistics, spectrum]).ravel()


def random_forest() -> BaseEstimator:
    return RandomForestClassifier(100, random_state=0)


def logistic_regression() -> BaseEstimator:
    return make_pipeline(StandardScaler(), LogisticRegression(max_iter=2000))


def network() -> BaseEstimator:
    return make_pipeline(StandardScaler(), MLPClassifier((20, 10), max_iter=2000, random_state=0))


CLASSIFIERS = {"forest": random_forest, "logistic": logistic_regression, "network": network}
