"""The paper's CWT-PSD vector."""

import math

import torch
from pydantic import PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from cwtloc.checks import checked
from cwtloc.features.scaling import FIT_BATCH, LOG_FLOOR
from cwtloc.wavelets import CWT, Wavelet, centre_frequencies
from cwtloc.wavelets.bank import Padding


@checked
class PSD(nn.Module):
    """Squared CWT magnitudes, averaged in windows of APs, then whitened principal components.

    Windows widen on large sites so that there are at most `max_windows`, which bounds the PCA.
    """

    averaging: Tensor
    mean: Tensor
    projection: Tensor

    def __init__(
        self,
        num_access_points: int,
        wavelet: Wavelet,
        voices: float = 3,
        rows: int | None = None,
        window: PositiveInt = 1,
        max_windows: PositiveInt = 128,
        components: PositiveInt = 16,
        decibels: bool = False,
        octaves: float | None = 4,
        highest_frequency: float | None = None,
        padding: Padding = "zero",
    ) -> None:
        super().__init__()
        frequencies = centre_frequencies(num_access_points, voices, rows, octaves, highest_frequency)
        self.cwt, self.decibels = CWT(wavelet, num_access_points, frequencies, padding), decibels
        window = max(window, math.ceil(num_access_points / max_windows))
        members = functional.one_hot(torch.arange(num_access_points) // window).float()
        self.register_buffer("averaging", members / members.sum(dim=0), persistent=False)
        size = self.cwt.rows * members.shape[1]
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("projection", torch.zeros(size, components))

    def power(self, signal: Tensor) -> Tensor:
        """(batch, access_points) to (batch, rows * windows)."""
        power = (self.cwt.magnitude(signal).square() @ self.averaging).flatten(1)
        return 10 * (power + LOG_FLOOR**2).log10() if self.decibels else power

    @torch.no_grad()
    def fit(self, signal: Tensor) -> None:
        """Fit the PCA batch by batch, so that memory does not grow with the number of scans."""
        batches = signal.split(FIT_BATCH)
        self.mean.copy_(torch.stack([self.power(batch).sum(dim=0) for batch in batches]).sum(dim=0) / len(signal))
        scatter = signal.new_zeros(len(self.mean), len(self.mean))
        for batch in batches:
            centred = self.power(batch) - self.mean
            scatter.addmm_(centred.T, centred)
        if scatter.is_mps:
            scatter = scatter.cpu()  # Apple's GPUs have no eigendecomposition
        # In single precision, a row of the bank with next to no power turns the whole result to NaN.
        variances, axes = torch.linalg.eigh(scatter.double() / max(1, len(signal) - 1))
        kept = min(self.projection.shape[1], len(variances))
        variances, axes = variances.flip(0)[:kept], axes.flip(1)[:, :kept]
        signs = axes.gather(0, axes.abs().argmax(dim=0, keepdim=True)).sign()
        # Components that hold only rounding error stay zero instead of being whitened.
        informative = variances > (1e-6 * variances[0]).clamp(min=1e-20)
        self.projection[:, :kept] = torch.where(informative, axes * signs / variances.sqrt(), 0.0)

    def forward(self, signal: Tensor) -> Tensor:
        """(batch, access_points) to (batch, components)."""
        return (self.power(signal) - self.mean) @ self.projection
