"""Filter banks. Padding and the Nyquist bin follow `ssqueezepy.cwt`."""

import math
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, PositiveInt

from cwtloc.checks import checked
from cwtloc.wavelets.families import Wavelet

# MATLAB's default Morse bank has scales from 0.69 to about a signal's length over 11.
SMALLEST_SCALE = 0.69
LENGTH_PER_LARGEST_SCALE = 11
HIGHEST_FREQUENCY = (20 / 3) ** (1 / 3) / SMALLEST_SCALE
MIN_ROWS = 8
Padding = Literal["reflect", "zero"]


@checked
def centre_frequencies(
    length: int,
    voices: Annotated[float, Field(gt=0, le=64)] = 10,
    rows: PositiveInt | None = None,
    octaves: Annotated[float, Field(ge=0, le=16)] | None = None,
    highest_frequency: Annotated[float, Field(gt=0, le=math.pi)] | None = None,
) -> np.ndarray:
    """(rows,) radians per sample, highest first.

    Every wavelet gets the same frequencies. On the same scales instead, over half of Morlet's rows
    would lie above Nyquist.

    Args:
        rows, octaves: Two ways to say how far down the bank reaches. With neither, the length decides.
        highest_frequency: The first row's frequency. MATLAB's is the default.
    """
    highest = highest_frequency or HIGHEST_FREQUENCY
    if rows is None and octaves is not None:
        rows = math.floor(voices * octaves) + 1
    elif rows is None:
        rows = max(MIN_ROWS, math.floor(voices * math.log2(length / LENGTH_PER_LARGEST_SCALE / SMALLEST_SCALE)) + 1)
    return highest * 2.0 ** (-np.arange(rows) / voices)


@checked
def padded_samples(length: int, padding: Padding = "reflect") -> tuple[np.ndarray, int]:
    """Which sample fills each slot of the padded signal, `length` for a zero, and where the signal starts in it."""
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
