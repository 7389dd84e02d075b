"""Filter banks. Padding and the Nyquist bin follow `ssqueezepy.cwt`."""

import math

import numpy as np

from cwtloc.errors import require_count, require_number
from cwtloc.wavelets.families import Wavelet

# MATLAB's default Morse bank has scales from 0.69 to about a signal's length over 11.
SMALLEST_SCALE = 0.69
LENGTH_PER_LARGEST_SCALE = 11
HIGHEST_FREQUENCY = (20 / 3) ** (1 / 3) / SMALLEST_SCALE
MIN_ROWS = 8


def centre_frequencies(length: int, voices: float = 10, rows: int | None = None) -> np.ndarray:
    """(rows,) radians per sample, highest first.

    Every wavelet gets the same frequencies. On the same scales instead, over half of Morlet's rows
    would lie above Nyquist.
    """
    require_number("features.voices", voices, above=0, most=64)
    if rows is None:
        octaves = math.log2(length / LENGTH_PER_LARGEST_SCALE / SMALLEST_SCALE)
        rows = max(MIN_ROWS, math.floor(voices * octaves) + 1)
    require_count("features.rows", rows)
    return HIGHEST_FREQUENCY * 2.0 ** (-np.arange(rows) / voices)


def reflect_padding(length: int) -> tuple[np.ndarray, int]:
    """Which sample fills each slot of the padded signal, and where the signal starts in it."""
    padded = 2 ** (1 + round(math.log2(length)))
    after = (padded - length) // 2
    before = padded - length - after
    return np.pad(np.arange(length), (before, after), mode="reflect"), before


def filter_spectra(wavelet: Wavelet, frequencies: np.ndarray, padded: int) -> np.ndarray:
    """(rows, padded) each filter's gain in FFT order."""
    bins = 2 * np.pi * np.fft.fftfreq(padded)
    bins[padded // 2] = np.pi
    spectra = wavelet.response(np.outer(wavelet.peak_frequency / frequencies, bins))
    spectra[:, padded // 2] /= 2  # keeps the filter analytic
    if wavelet.real:
        spectra = (spectra + np.conj(spectra[:, -np.arange(padded)])) / 2
    return spectra
