"""Features that keep what the paper's picture throws away: which APs are strong, and how strong."""

import torch
from torch import Tensor, nn

from cwtloc.wavelets import CWT, Wavelet, centre_frequencies

PRESENT = 0.09  # of the squared level: about −87 dBm


class SignalViews(nn.Module):
    """Three views of each AP: its level, its level relative to the scan's, and its mere presence.

    The second does not depend on the phone's gain; the third gives weak APs a voice.
    """

    def __init__(self, num_access_points: int) -> None:
        super().__init__()

    def forward(self, signal: Tensor) -> Tensor:
        """(batch, access_points) to (batch, 3, 1, access_points)."""
        presence = signal.clamp(max=PRESENT)
        relative = signal / (signal.square().sum(dim=1, keepdim=True) + 1e-6).sqrt()
        presence = (presence / (presence.sum(dim=1, keepdim=True) + 1e-6)).sqrt()
        return torch.stack([signal, relative, presence], dim=1)[:, :, None]


class WaveletChannels(SignalViews):
    """The views, followed by the unscaled real part, imaginary part and magnitude of a few filters.

    Args:
        magnitude_only: Keep the magnitudes alone, without the views or the phase.
    """

    def __init__(
        self, num_access_points: int, wavelet: Wavelet, voices: float = 1, rows: int = 4, magnitude_only: bool = False
    ) -> None:
        super().__init__(num_access_points)
        self.cwt = CWT(wavelet, num_access_points, centre_frequencies(num_access_points, voices, rows))
        self.magnitude_only = magnitude_only

    def forward(self, signal: Tensor) -> Tensor:
        """(batch, access_points) to (batch, channels, 1, access_points)."""
        if self.magnitude_only:
            return self.cwt.magnitude(signal)[:, :, None]
        real, imaginary = self.cwt(signal)
        magnitude = (real * real + imaginary * imaginary).sqrt()
        return torch.cat([super().forward(signal)[:, :, 0], real, imaginary, magnitude], dim=1)[:, :, None]
