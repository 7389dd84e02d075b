"""Mother wavelets, as ssqueezepy defines them."""

import os
from collections.abc import Callable
from functools import cached_property

import numpy as np
from pydantic import PositiveFloat
from scipy.optimize import minimize_scalar
from scipy.signal import zoom_fft

from cwtloc.checks import checked
from cwtloc.errors import UserError

# Its parallel kernels reset OpenMP's thread count, and with it torch's, to the number of cores.
# Workers in a sweep then fight each other, and run ten times slower.
os.environ.setdefault("SSQ_PARALLEL", "0")

import ssqueezepy


class Wavelet:
    """A mother wavelet, given by its Fourier transform.

    Args:
        spectrum: Maps angular frequencies, of either sign, to the transform's values.
        real: Keep only the real part of the wavelet.
    """

    def __init__(self, spectrum: Callable[[np.ndarray], np.ndarray], real: bool = False) -> None:
        self._spectrum = spectrum
        self.real = real

    def _evaluate(self, frequencies: np.ndarray) -> np.ndarray:
        # A copy, because ssqueezepy's Morse function overwrites its argument.
        flat = np.array(frequencies, dtype=np.float64).ravel()
        with np.errstate(all="ignore"):
            return np.nan_to_num(np.asarray(self._spectrum(flat))).reshape(np.shape(frequencies))

    @cached_property
    def peak_frequency(self) -> float:
        """Where the spectrum is largest, in radians per unit time."""
        grid = np.geomspace(1e-4, 1e4, 20_001)
        best = int(np.abs(self._evaluate(grid)).argmax())
        if best in (0, len(grid) - 1):
            raise UserError("This wavelet has no peak between frequencies 1e-4 and 1e4: use milder parameters.")
        found = minimize_scalar(
            lambda frequency: -abs(self._evaluate(np.array([frequency]))[0]),
            bounds=(grid[best - 1], grid[best + 1]),
            options={"xatol": 1e-12},
        )
        return float(found.x)

    def response(self, frequencies: np.ndarray) -> np.ndarray:
        """The spectrum with its peak scaled to 2, so that a unit sinusoid has magnitude 1."""
        peak = abs(self._evaluate(np.array([self.peak_frequency]))[0])
        return 2 * self._evaluate(frequencies) / peak

    def waveform(self, cycles: np.ndarray) -> np.ndarray:
        """The wavelet at evenly spaced times, counted in periods of its peak frequency, scaled to a height of 1."""
        reaches = np.geomspace(6, 200, 30)  # a broad wavelet's spectrum, cut short, would ring
        reach = reaches[(np.abs(self.response(reaches * self.peak_frequency)) > 1e-3)[:-1].sum()]
        relative, step = np.linspace(-reach, reach, 4801, retstep=True)
        spectrum = self.response(relative * self.peak_frequency)
        values = zoom_fft(spectrum, [-cycles[0], -cycles[-1]], len(cycles), fs=1 / step, endpoint=True)
        values *= np.exp(-2j * np.pi * cycles * reach)  # the spectrum starts at −reach, not at 0
        values /= np.abs(values).max()
        return values.real.astype(complex) if self.real else values


def named(family: str, real: bool = False, **parameters: float | str) -> Wavelet:
    """Any of ssqueezepy's wavelets, with its own parameter names."""
    try:
        source = ssqueezepy.Wavelet((family, {**parameters, "dtype": "float64"}))
    except (TypeError, ValueError, ZeroDivisionError) as error:
        raise UserError(f"The {family} wavelet refuses {parameters} ({error}): correct those settings.") from error
    return Wavelet(source.fn, real)


@checked
def morse(beta: PositiveFloat = 0.25, gamma: PositiveFloat = 1) -> Wavelet:
    """The generalised Morse wavelet (the paper's Eq. 3). The defaults are tuned; MATLAB's are 20 and 3."""
    return named("gmw", beta=beta, gamma=gamma, norm="bandpass")


@checked
def morlet(mu: PositiveFloat = 5, real: bool = True) -> Wavelet:
    """The Morlet wavelet exp(-t²/2)·cos(mu·t) (the paper's Eq. 1), or the analytic one with that real part."""
    return named("morlet", real, mu=mu)
