"""Where on each floor one can walk, for the sites that know it."""

import base64
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Self

import numpy as np
from pydantic import BaseModel

CELLS_ALONG = 1000  # of a floor's longer side: a quarter of a metre in a large mall
Ring = Sequence[Sequence[float]]


class Walkable(BaseModel, frozen=True):
    """One floor, as a grid in the survey's own coordinates.

    Attributes:
        origin, cell: The x and y of the first cell's corner, and a cell's size along each.
        shape: The number of cells along x, and along y.
        bits: One for each cell, set where it is walkable, in base 64.
    """

    building: str | None = None
    floor: str | None = None
    origin: tuple[float, float]
    cell: tuple[float, float]
    shape: tuple[int, int]
    bits: str

    @classmethod
    def of(cls, grid: np.ndarray, origin: Iterable[float], cell: Iterable[float], **names: str | None) -> Self:
        """From a boolean (along x, along y) grid."""
        bits = base64.b64encode(np.packbits(grid).tobytes()).decode()
        return cls.model_validate({"origin": origin, "cell": cell, "shape": grid.shape, "bits": bits, **names})

    @classmethod
    def drawn(cls, rings: Sequence[tuple[Ring, bool]], **names: str | None) -> Self:
        """From outlines that are filled in turn, each as walkable or not."""
        from PIL import Image, ImageDraw

        corners = np.concatenate([ring for ring, _ in rings])
        origin, cell = corners.min(axis=0), np.ptp(corners, axis=0).max() / CELLS_ALONG
        image = Image.new("1", tuple((np.ptp(corners, axis=0) / cell + 1).astype(int)))
        for ring, is_walkable in rings:
            ImageDraw.Draw(image).polygon(((ring - origin) / cell).ravel().tolist(), is_walkable)
        return cls.of(np.array(image).T, origin, (cell, cell), **names)

    @cached_property
    def _grid(self) -> np.ndarray:
        """With a border of cells that are not walkable."""
        cells = np.unpackbits(np.frombuffer(base64.b64decode(self.bits), np.uint8), count=np.prod(self.shape))
        return np.pad(cells.reshape(self.shape).astype(bool), 1)

    def holds(self, coordinates: np.ndarray) -> np.ndarray:
        """(points,) whether each of (points, 2) coordinates is walkable."""
        cells = np.floor((coordinates - self.origin) / self.cell).clip(-1, self.shape).astype(int) + 1
        return self._grid[*cells.T]
