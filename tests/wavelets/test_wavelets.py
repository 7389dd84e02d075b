import os
import subprocess
import sys

import numpy as np
import pytest
import pywt
import ssqueezepy
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from cwtloc.errors import UserError
from cwtloc.wavelets import CWT, centre_frequencies, morlet, morse, named

FAMILIES = {
    "gmw": {"beta": 20, "gamma": 3},
    "morlet": {"mu": 5},
    "bump": {"mu": 5, "s": 1},
    "cmhat": {"mu": 1, "s": 1},
    "hhhat": {"mu": 5},
}


def scans(length, share_heard=1.0, count=3):
    rng = np.random.default_rng(length)
    return (rng.random((count, length)) * (rng.random((count, length)) < share_heard)).astype(np.float32)


def coefficients(cwt, signal):
    return torch.complex(*cwt(torch.as_tensor(signal, dtype=torch.float32))).numpy()


def reference(family, signal, wavelet, frequencies, padding="reflect"):
    source = ssqueezepy.Wavelet((family, {**FAMILIES[family], "dtype": "float64"}))
    result = ssqueezepy.cwt(signal.astype(float), source, scales=wavelet.peak_frequency / frequencies, padtype=padding)[
        0
    ]
    return result * 2 / abs(source(np.array([wavelet.peak_frequency]))).item()  # ours all peak at 2


@pytest.mark.parametrize("length", [2, 3, 7, 31, 64, 128, 129, 520, 1000])
@pytest.mark.parametrize("share_heard", [1.0, 0.04])
@pytest.mark.parametrize("padding", ["reflect", "zero"])
def test_every_route_matches_ssqueezepy(length, share_heard, padding, monkeypatch):
    signal, frequencies = scans(length, share_heard), centre_frequencies(length)
    cwt, expected = (
        CWT(morse(20, 3), length, frequencies, padding),
        reference("gmw", signal, morse(20, 3), frequencies, padding),
    )
    # float32 sums of up to 1,000 terms.
    np.testing.assert_allclose(coefficients(cwt, signal), expected, atol=3e-6)
    np.testing.assert_allclose(cwt.magnitude(torch.tensor(signal)), np.abs(expected), atol=3e-6)
    with monkeypatch.context() as patch:
        patch.setattr(torch.Tensor, "is_cpu", False)  # the routes that a GPU takes
        np.testing.assert_allclose(cwt.magnitude(torch.tensor(signal)), np.abs(expected), atol=3e-6)
    exported = torch.complex(*cwt._by_convolution(torch.tensor(signal)))
    np.testing.assert_allclose(exported, expected, atol=3e-6)


@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_matches_ssqueezepy(family):
    wavelet, signal, frequencies = named(family, **FAMILIES[family]), scans(31), centre_frequencies(31)
    expected = reference(family, signal, wavelet, frequencies)
    np.testing.assert_allclose(coefficients(CWT(wavelet, 31, frequencies), signal), expected, atol=3e-6)


def test_a_broad_morse_wavelet_is_drawn_as_its_closed_form():
    """With γ = 1 it is Cauchy's, whose magnitude is (1 + t²) ** −((β + 1) / 2), and whose peak frequency is β."""
    cycles = np.linspace(-4, 4, 81)
    expected = (1 + (2 * np.pi * cycles / 0.25) ** 2) ** -0.625
    np.testing.assert_allclose(np.abs(morse(0.25, 1).waveform(cycles)), expected, atol=0.003)


def test_the_banks_range_is_a_setting():
    np.testing.assert_allclose(
        centre_frequencies(31, voices=2, octaves=2, highest_frequency=2), [2, 2**0.5, 1, 0.5**0.5, 0.5]
    )


def test_one_access_point_is_a_constant_signal():
    magnitudes = CWT(morse(20, 3), 1, centre_frequencies(1)).magnitude(torch.tensor([[0.7]]))
    assert magnitudes.shape == (1, 8, 1)
    assert magnitudes.max() < 1e-6


def test_real_morlet_matches_pywavelets():
    """PyWavelets integrates the wavelet over each sample, which delays it by half of one, and it
    scales by the square root of the scale. On a smooth signal, away from the edges, that is all."""
    scales, times = np.array([16.0, 24.0, 32.0]), np.arange(1000.0)

    def signal(at):
        return np.sin(0.3 * at) + np.cos(0.2 * at + 1) + np.sin(0.15 * at)

    theirs = pywt.cwt(signal(times + 0.5), scales, "morl", precision=16)[0] / np.sqrt(np.pi / 2 * scales[:, None])
    wavelet = morlet(real=True)
    ours = coefficients(CWT(wavelet, 1000, wavelet.peak_frequency / scales), signal(times)[None])[0]
    assert np.abs(theirs).max() > 0.9
    np.testing.assert_allclose(ours[:, 250:750], theirs[:, 250:750], atol=0.02)


@pytest.mark.parametrize(("beta", "gamma"), [(20, 3), (3, 3), (8, 1.5)])
def test_a_cosine_has_the_magnitudes_of_equation_3(beta, gamma):
    frequencies, tone = np.array([0.4, 0.5, 0.6]), 0.5
    relative = tone / frequencies
    expected = relative**beta * np.exp(beta / gamma * (1 - relative**gamma))
    signal = torch.cos(tone * torch.arange(600.0))[None]
    magnitudes = CWT(morse(beta, gamma), 600, frequencies).magnitude(signal)[0, :, 250:350]
    np.testing.assert_allclose(magnitudes, np.broadcast_to(expected[:, None], (3, 100)), atol=1e-3)


def test_the_real_morlet_is_equation_1():
    cycles = np.linspace(-3, 3, 61)
    t = 2 * np.pi * cycles / 5
    np.testing.assert_allclose(morlet(real=True).waveform(cycles), np.exp(-(t**2) / 2) * np.cos(5 * t), atol=1e-4)


@settings(max_examples=20)
@given(st.integers(1, 300), st.floats(-3, 3), st.floats(-1, 1))
def test_it_is_linear_and_blind_to_constants(length, factor, constant):
    cwt, (first, second, _) = CWT(morse(20, 3), length, centre_frequencies(length, rows=4)), scans(length)
    mixed = coefficients(cwt, (factor * first + second + constant)[None])
    np.testing.assert_allclose(
        mixed, factor * coefficients(cwt, first[None]) + coefficients(cwt, second[None]), atol=1e-5
    )


@pytest.mark.parametrize(("length", "rows"), [(31, 21), (7, 8), (520, 61)])
def test_default_rows(length, rows):
    frequencies = centre_frequencies(length)
    assert len(frequencies) == rows
    assert frequencies.max() < np.pi


@pytest.mark.parametrize("settings", [{"beta": 0}, {"gamma": -1}, {"beta": "x"}, {"beta": float("nan")}])
def test_impossible_parameters(settings):
    with pytest.raises(UserError, match=r"(beta|gamma) is .*: it should be"):
        morse(**settings)


def test_making_a_wavelet_leaves_the_thread_count_alone():
    program = "import torch, cwtloc.wavelets as w; w.morse(20, 3).peak_frequency; assert torch.get_num_threads() == 1"
    environment = {key: value for key, value in os.environ.items() if key != "SSQ_PARALLEL"}
    subprocess.run([sys.executable, "-c", program], check=True, env=environment | {"OMP_NUM_THREADS": "1"})
