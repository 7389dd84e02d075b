"""Filter banks from ssqueezepy, and the batched torch transform."""

from cwtloc.wavelets.bank import centre_frequencies
from cwtloc.wavelets.families import Wavelet, morlet, morse, named
from cwtloc.wavelets.transform import CWT

__all__ = ["CWT", "Wavelet", "centre_frequencies", "morlet", "morse", "named"]
