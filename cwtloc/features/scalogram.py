"""The paper's CWT image."""

import numpy as np
import torch
from matplotlib import colormaps
from pydantic import PositiveInt
from torch import Tensor, nn
from torchvision.transforms.v2.functional import resize

from cwtloc.checks import checked
from cwtloc.errors import UserError
from cwtloc.features.scaling import Scaling, ScalingKind
from cwtloc.wavelets import CWT, Wavelet, centre_frequencies
from cwtloc.wavelets.bank import Padding

COLOUR_KNOTS = 17
COLOURED_SPREADS = 8  # the range of a standardised image that the colour map covers


@checked
class Scalogram(nn.Module):
    """CWT magnitudes, shrunk to a bounded size and scaled. Shrinking the width blurs which AP is which."""

    shrink_rows: Tensor | None
    shrink_columns: Tensor | None
    colours: Tensor | None

    def __init__(
        self,
        num_access_points: int,
        wavelet: Wavelet,
        voices: float = 4,
        rows: int | None = None,
        max_height: PositiveInt = 24,
        max_width: PositiveInt = 1024,
        colormap: str | None = None,
        scaling: ScalingKind = "standard",
        octaves: float | None = 2,
        highest_frequency: float | None = None,
        padding: Padding = "zero",
    ) -> None:
        super().__init__()
        frequencies = centre_frequencies(num_access_points, voices, rows, octaves, highest_frequency)
        self.cwt = CWT(wavelet, num_access_points, frequencies, padding)
        self.scaling = Scaling(scaling, min(self.cwt.rows, max_height), min(num_access_points, max_width))
        self.register_buffer("shrink_rows", _shrinking(self.cwt.rows, max_height), persistent=False)
        self.register_buffer("shrink_columns", _shrinking(num_access_points, max_width), persistent=False)
        self.register_buffer("colours", _colour_knots(colormap), persistent=False)

    def magnitudes(self, signal: Tensor) -> Tensor:
        """(batch, access_points) to (batch, height, width)."""
        image = self.cwt.magnitude(signal)
        if self.shrink_rows is not None:
            image = self.shrink_rows.T @ image
        if self.shrink_columns is not None:
            image = image @ self.shrink_columns
        return image

    def fit(self, signal: Tensor) -> None:
        """Learn the scaling from the training scans' (scans, access_points) signal."""
        self.scaling.fit(self.magnitudes, signal)

    def forward(self, signal: Tensor) -> Tensor:
        """(batch, access_points) to (batch, 1 or 3, height, width)."""
        image = self.scaling(self.magnitudes(signal))
        if self.colours is None:
            return image[:, None]
        shades = (image / COLOURED_SPREADS + 0.5 if self.scaling.learns else image).clamp(0, 1)
        knots = torch.arange(COLOUR_KNOTS, device=image.device)
        nearness = (1 - (shades[..., None] * (COLOUR_KNOTS - 1) - knots).abs()).clamp(min=0)
        return (nearness @ self.colours).permute(0, 3, 1, 2)


def _shrinking(size: int, limit: int) -> Tensor | None:
    """(size, limit): torchvision's antialiased resize of one axis, as a matrix that exports exactly."""
    return resize(torch.eye(size)[None], [size, limit], antialias=True)[0] if size > limit else None


def _colour_knots(colormap: str | None) -> Tensor | None:
    if colormap is None:
        return None
    if colormap not in colormaps:
        raise UserError(f"features.colormap is {colormap!r}: name a Matplotlib colour map, such as jet.")
    return torch.tensor(colormaps[colormap](np.linspace(0, 1, COLOUR_KNOTS))[:, :3], dtype=torch.float32)
