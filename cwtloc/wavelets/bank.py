"""Filter banks. Padding and the Nyquist bin follow `ssqueezepy.cwt`."""

import math

import numpy as np

from cwtloc.errors import require_choice, require_count, require_number
from cwtloc.wavelets.families import Wavelet

# MATLAB's default Morse bank has scales from 0.69 to about a signal's length over 11.
SMALLEST_SCALE = 0.69
LENGTH_PER_LARGEST_SCALE = 11
HIGHEST_FREQUENCY = (20 / 3) ** (1 / 3) / SMALLEST_SCALE
MIN_ROWS = 8
PADDINGS = ("reflect", "zero")


def centre_frequencies(
    length: int, voices: float = 10, rows: int | None = None, octaves: float | None = None, highest: float | None = None
) -> np.ndarray:
    """(rows,) radians per sample, highest first.

    Every wavelet gets the same frequencies. On the same scales instead, over half of Morlet's rows
    would lie above Nyquist.

    Args:
        rows, octaves: Two ways to say how far down the bank reaches. With neither, the length decides.
        highest: The first row's frequency. MATLAB's is the default.
    """
    require_number("features.voices", voices, above=0, most=64)
    highest = HIGHEST_FREQUENCY if highest is None else highest
    require_number("features.highest_frequency", highest, above=0, most=math.pi)
    if rows is None and octaves is not None:
        require_number("features.octaves", octaves, least=0, most=16)
        rows = math.floor(voices * octaves) + 1
    elif rows is None:
        rows = max(MIN_ROWS, math.floor(voices * math.log2(length / LENGTH_PER_LARGEST_SCALE / SMALLEST_SCALE)) + 1)
    require_count("features.rows", rows)
    return highest * 2.0 ** (-np.arange(rows) / voices)


def padded_samples(length: int, padding: str = "reflect") -> tuple[np.ndarray, int]:
    """Which sample fills each slot of the padded signal, `length` for a zero, and where the signal starts in it."""
    require_choice("features.padding", padding, PADDINGS)
    padded = 2 ** (1 + round(math.log2(length)))
    after = (padded - length) // 2
    before = padded - length - after
    if padding == "zero":
        return np.pad(np.arange(length), (before, after), constant_values=length), before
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
