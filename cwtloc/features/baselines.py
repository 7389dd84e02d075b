"""The raw signal, and Jang and Hong's padded vector as an image, a scalogram and a spectrum."""

import math
from typing import Any

import torch
from pydantic import NonNegativeInt
from torch import Tensor, nn
from torch.nn import functional

from cwtloc.checks import checked
from cwtloc.features.scaling import Scaling, ScalingKind
from cwtloc.features.scalogram import Scalogram


@checked
def padded_rectangle(num_access_points: int, dummies: NonNegativeInt = 9) -> tuple[int, int]:
    """The smallest full rectangle, at most twice as wide as high, for the APs and dummy values."""
    cells = num_access_points + dummies
    while True:
        height = max(side for side in range(1, math.isqrt(cells) + 1) if cells % side == 0)
        if cells // height <= 2 * height:
            return height, cells // height
        cells += 1


@checked
class RawSignal(nn.Module):
    """The normalised readings themselves, as an image one pixel high."""

    def __init__(self, num_access_points: int, scaling: ScalingKind = "none") -> None:
        super().__init__()
        self.scaling = Scaling(scaling, 1, num_access_points)

    def fit(self, signal: Tensor) -> None:
        """Learn the scaling from the training scans' (scans, access_points) signal."""
        self.scaling.fit(lambda batch: batch[:, None], signal)

    def forward(self, signal: Tensor) -> Tensor:
        return self.scaling(signal[:, None])[:, None]


class PaddedImage(nn.Module):
    """(batch, access_points) to (batch, 1, height, width), filled up with zeros."""

    def __init__(self, num_access_points: int, dummies: int = 9) -> None:
        super().__init__()
        self.shape = padded_rectangle(num_access_points, dummies)
        self.cells = math.prod(self.shape)

    def pad(self, signal: Tensor) -> Tensor:
        """(batch, access_points) to (batch, length), with zeros after the readings."""
        return functional.pad(signal, (0, self.cells - signal.shape[1]))

    def forward(self, signal: Tensor) -> Tensor:
        return self.pad(signal).unflatten(1, (1, *self.shape))


class PaddedScalogram(PaddedImage):
    """The scalogram of the padded vector. Other settings are `Scalogram`'s."""

    def __init__(self, num_access_points: int, dummies: int = 9, **settings: Any) -> None:
        super().__init__(num_access_points, dummies)
        self.scalogram = Scalogram(self.cells, **settings)

    def fit(self, signal: Tensor) -> None:
        """Learn the scaling from the training scans' (scans, access_points) signal."""
        self.scalogram.fit(self.pad(signal))

    def forward(self, signal: Tensor) -> Tensor:
        return self.scalogram(self.pad(signal))


@checked
class PaddedFFT(PaddedImage):
    """The padded vector's Fourier magnitudes, in the same rectangle."""

    basis: Tensor

    def __init__(self, num_access_points: int, dummies: int = 9, scaling: ScalingKind = "standard") -> None:
        super().__init__(num_access_points, dummies)
        self.scaling = Scaling(scaling, *self.shape)
        # As two real matrices, because complex FFTs do not export.
        basis = torch.fft.fft(torch.eye(self.cells)[:num_access_points], norm="ortho")
        self.register_buffer("basis", torch.stack([basis.real, basis.imag]), persistent=False)

    def magnitudes(self, signal: Tensor) -> Tensor:
        """The spectrum of each scan's padded signal, before it is scaled."""
        power = (signal @ self.basis[0]).square() + (signal @ self.basis[1]).square()
        return power.sqrt().unflatten(1, self.shape)

    def fit(self, signal: Tensor) -> None:
        """Learn the scaling from the training scans' (scans, access_points) signal."""
        self.scaling.fit(self.magnitudes, signal)

    def forward(self, signal: Tensor) -> Tensor:
        return self.scaling(self.magnitudes(signal))[:, None]
