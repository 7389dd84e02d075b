"""Wavelet coefficients that keep what the paper's picture throws away."""

import torch
from torch import Tensor, nn

from cwtloc.wavelets import CWT, Wavelet, centre_frequencies


class WaveletChannels(nn.Module):
    """The raw signal, with the unscaled real part, imaginary part and magnitude of a few filters.

    Args:
        magnitude_only: Keep the magnitudes alone, without the raw signal or the phase.
    """

    def __init__(
        self, num_access_points: int, wavelet: Wavelet, voices: float = 1, rows: int = 4, magnitude_only: bool = False
    ) -> None:
        super().__init__()
        self.cwt = CWT(wavelet, num_access_points, centre_frequencies(num_access_points, voices, rows))
        self.magnitude_only = magnitude_only

    def forward(self, signal: Tensor) -> Tensor:
        """(batch, access_points) to (batch, channels, 1, access_points)."""
        if self.magnitude_only:
            return self.cwt.magnitude(signal)[:, :, None]
        real, imaginary = self.cwt(signal)
        magnitude = (real * real + imaginary * imaginary).sqrt()
        return torch.cat([signal[:, None], real, imaginary, magnitude], dim=1)[:, :, None]
