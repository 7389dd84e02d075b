"""How a feature's values are scaled before a network sees them."""

from collections.abc import Callable
from typing import Literal

import torch
from torch import Tensor, nn

ScalingKind = Literal["max", "none", "standard", "log"]
FIT_BATCH = 256
FIT_SCANS = 4096
LEAST = 1e-3  # keeps the rounding noise of a flat signal from being blown up
LOG_FLOOR = 0.02  # of the normalised signal: 2.4 dB, about the noise on one reading


class Scaling(nn.Module):
    """Scales (batch, rows, columns) images.

    Args:
        kind: `max` divides each image by its own maximum, as a plot does, which discards the scan's strength.
            `standard` subtracts the training scans' mean image and divides each row by its spread among them.
            `log` does that to logarithms.
    """

    mean: Tensor
    spread: Tensor

    def __init__(self, kind: ScalingKind, rows: int, columns: int) -> None:
        super().__init__()
        self.kind, self.learns = kind, kind in ("standard", "log")
        self.register_buffer("mean", torch.zeros(rows, columns), persistent=self.learns)
        self.register_buffer("spread", torch.ones(rows, 1), persistent=self.learns)

    @torch.no_grad()
    def fit(self, image_of: Callable[[Tensor], Tensor], signal: Tensor) -> None:
        """Learn from the images of evenly spaced (scans, access_points) training signals."""
        if not self.learns:
            return
        signal = signal[:: max(1, len(signal) // FIT_SCANS)]
        total, squares = torch.zeros_like(self.mean), torch.zeros_like(self.mean)
        for batch in signal.split(FIT_BATCH):
            total += self._compressed(image_of(batch)).sum(dim=0)
        self.mean.copy_(total / len(signal))
        for batch in signal.split(FIT_BATCH):
            squares += (self._compressed(image_of(batch)) - self.mean).square().sum(dim=0)
        self.spread.copy_((squares.mean(dim=1, keepdim=True) / len(signal)).sqrt().clamp(min=LEAST))

    def _compressed(self, image: Tensor) -> Tensor:
        return (image + LOG_FLOOR).log() if self.kind == "log" else image

    def forward(self, image: Tensor) -> Tensor:
        if self.kind == "max":
            return image / image.amax(dim=(1, 2), keepdim=True).clamp(min=LEAST)
        return (self._compressed(image) - self.mean) / self.spread if self.learns else image
