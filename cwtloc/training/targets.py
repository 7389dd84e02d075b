"""What a network is taught for each training scan."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from cwtloc.estimators.protocol import Examples
from cwtloc.survey.places import FLOOR_GAP_M

NEARBY_PLACES = 6  # the ring around a point of a hexagonal grid
ROWS_AT_ONCE = 4096  # with 1,024 places, 17 MB for each step of the arithmetic


class Targets(nn.Module):
    """Gives scans' targets, and draws scans by their place. Scans are named by (batch,) rows of the examples.

    Args:
        spread_m: For positions, a scan's target is a Gaussian this wide over the places. With 0 it is its own place.
    """

    places: Tensor
    counts: Tensor
    starts: Tensor
    by_place: Tensor
    neighbours: Tensor
    place_points: Tensor
    scan_points: Tensor
    kept: Tensor | None = None

    def __init__(self, examples: Examples, rows: np.ndarray, spread_m: float) -> None:
        super().__init__()
        places, own = examples.site.places, examples.place_of_scan[rows]
        self.spread_m, counts, neighbours = spread_m, np.bincount(own), places.neighbours(NEARBY_PLACES)[0]
        if examples.site.task != "position":  # a mix of two named places would be neither
            neighbours[:] = np.arange(len(places))[:, None]
        heights_m = np.where(places.located, places.floors, -1) * FLOOR_GAP_M
        positions_m = places.frame.to_metres(examples.survey.coordinates())[rows]
        tables = {
            "places": own,
            "counts": counts,
            "starts": counts.cumsum() - counts,
            "by_place": own.argsort(kind="stable"),
            "neighbours": neighbours,
            "place_points": np.column_stack([np.nan_to_num(places.positions_m), heights_m]).astype(np.float32),
            "scan_points": np.column_stack([positions_m, heights_m[own]]).astype(np.float32),
        }
        for name, table in tables.items():
            self.register_buffer(name, torch.tensor(table))

    def keep_all(self) -> None:
        """Work out every scan's targets now. On a GPU, a batch's take twenty kernels, and looking them up one."""
        rows = torch.arange(len(self.places), device=self.places.device)
        self.kept = torch.cat([self(part) for part in rows.split(ROWS_AT_ONCE)])

    def forward(self, rows: Tensor) -> Tensor:
        """(batch, places) probabilities."""
        if self.kept is not None:
            return self.kept[rows]
        hard = functional.one_hot(self.places[rows], len(self.counts)).float()
        if not self.spread_m:
            return hard
        points = self.scan_points[rows]
        east, north, up = ((points[:, axis, None] - self.place_points[:, axis]).square() for axis in range(3))
        closeness = (east + north + up) / (-2 * self.spread_m**2)
        # Far places are clamped because arithmetic on denormal numbers is very slow.
        soft = (closeness - closeness.amax(dim=1, keepdim=True)).clamp(min=-30).softmax(dim=1)
        return torch.where(points[:, :1].isnan(), hard, soft)

    def balanced(self, count: int) -> Tensor:
        """Rows drawn so that every place is equally likely."""
        return self._drawn_from(torch.randint(len(self.counts), (count,), device=self.counts.device))

    def nearby(self, rows: Tensor) -> Tensor:
        """For each row, one from a neighbouring place."""
        return self._drawn_from(self.neighbours[self.places[rows], torch.randint_like(rows, NEARBY_PLACES)])

    def _drawn_from(self, places: Tensor) -> Tensor:
        return self.by_place[self.starts[places] + torch.randint_like(places, 2**31) % self.counts[places]]
