import numpy as np
import pytest

from vibdiag.features.bands import band_edges
from vibdiag_edge.signal.channel import Channel, fft_size
from vibdiag_edge.signal.profile import Profile, band_rows, profile_runs


@pytest.mark.parametrize("window", [32, 100, 128, 256, 1500, 2048, 65536])
def test_the_bands_reach_half_the_rate_and_widen_upwards(window):
    edges = band_edges(profile_runs(window), fft_size(window), window)
    assert edges[-1] == fft_size(window) / 2 - 0.5 and len(edges) <= 100
    assert (np.diff(edges, 2) >= 0).all()


def test_a_tone_lies_in_its_band_and_a_quarter_of_it_in_each_neighbour():
    runs = profile_runs(2048)
    band = np.searchsorted(band_edges(runs, 2048, 2048), 520) - 1
    profile = Profile(band_rows(runs))
    profile.add(Channel(3 * np.sin(2 * np.pi * 520 * np.arange(2048) / 2048)))
    values = profile.finish()
    assert np.exp(values[band - 2 : band + 3]) == pytest.approx([0, 1.125, 4.5, 1.125, 0], abs=1e-6)
    assert values[-4:] == pytest.approx([np.log(4.5) / 2, np.log(1.5), np.log(2) / 2, 0], abs=1e-6)
