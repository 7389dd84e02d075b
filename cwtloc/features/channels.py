"""Features that keep what the paper's picture throws away: which APs are strong, and how strong."""

import torch
from torch import Tensor, nn

from cwtloc.checks import checked
from cwtloc.wavelets import CWT, Wavelet, centre_frequencies

PRESENT = 0.09  # of the squared strength: about −87 dBm
# Bands are in units of the strength, where 0 is −105 dBm and 1 is 60 dB more.
BAND_WIDTH = 0.25
BAND_STARTS = (0.25, 0.5, 0.75)  # −90, −75 and −60 dBm
RELATIVE_BAND_STARTS = (-25 / 60, -10 / 60)  # from the mean of the scan's strongest
STRONGEST = 3


class SignalViews(nn.Module):
    """Eight views of each AP, from its squared strength.

    They are that strength; the same relative to the scan's; the AP's mere presence, which gives weak ones
    a voice; and how far it has climbed through each of five bands, so that one layer can treat weak,
    fair and strong readings unalike. The relative views hardly depend on the phone's gain.
    """

    def __init__(self, num_access_points: int) -> None:
        super().__init__()
        self.strongest = min(STRONGEST, num_access_points)

    def forward(self, signal: Tensor) -> Tensor:
        """(batch, access_points) to (batch, 8, 1, access_points)."""
        presence = signal.clamp(max=PRESENT)
        relative = signal / (signal.square().sum(dim=1, keepdim=True) + 1e-6).sqrt()
        presence = (presence / (presence.sum(dim=1, keepdim=True) + 1e-6)).sqrt()
        strength = signal.sqrt()
        top = strength.topk(self.strongest).values.mean(dim=1, keepdim=True)
        # No band starts below zero, or an unheard AP would have climbed it.
        starts: list[float | Tensor] = [*BAND_STARTS, *((top + start).clamp(min=0) for start in RELATIVE_BAND_STARTS)]
        bands = [(strength - start).clamp(0.0, BAND_WIDTH) * (0.5 / BAND_WIDTH) for start in starts]
        return torch.stack([signal, relative, presence, *bands], dim=1)[:, :, None]


@checked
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
