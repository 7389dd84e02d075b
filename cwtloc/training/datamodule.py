"""The DataModule that generates any feature's data set, plain or augmented, on the device."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np
import pytorch_lightning as pl
import torch
from torch import Tensor, nn
from torch.nn import functional

from cwtloc.estimators.protocol import Examples
from cwtloc.models.pipeline import SCANS_PER_BATCH, Pipeline
from cwtloc.survey.places import FLOOR_GAP_M, Truth
from cwtloc.training.schedule import Schedule, Targets

CACHE_BYTES = 2**30  # features past this are made again for each batch
ROUND_STEPS = (25, 250)  # a validation round follows each epoch, within these bounds
NEARBY_PLACES = 6

T = TypeVar("T")


@dataclass
class Batches(Generic[T]):
    """A sized stream. A DataLoader's scan-by-scan collation would cost more than these networks."""

    make: Callable[[int], T]
    count: int

    def __len__(self) -> int:
        return self.count

    def __iter__(self) -> Iterator[T]:
        return map(self.make, range(self.count))


class FingerprintDataModule(pl.LightningDataModule):
    """Holds raw readings on the pipeline's device and yields whole batches of features and targets."""

    def __init__(
        self, pipeline: Pipeline, examples: Examples, schedule: Schedule, targets: Targets, augment: nn.Module | None
    ) -> None:
        super().__init__()
        self.pipeline, self.augment, self.balance = pipeline, augment, schedule.balance
        device, site, places = pipeline.device, examples.site, examples.site.places
        self.rssi = torch.from_numpy(examples.rssi()).to(device)
        self.places = torch.tensor(examples.place_of_scan, device=device)
        self.validation_rssi = torch.from_numpy(examples.validation.readings(site.access_points)).to(device)
        self.validation_truth = places.truth(examples.validation)
        self.batch_size = schedule.batch_size
        self.round_steps = int(np.clip(len(self.rssi) // self.batch_size, *ROUND_STEPS))
        if schedule.patience is None and augment is not None:
            self.round_steps = ROUND_STEPS[1]

        self._by_place = self.places.argsort(stable=True)
        self._counts = self.places.bincount()
        self._starts = self._counts.cumsum(dim=0) - self._counts
        neighbours = places.neighbours(NEARBY_PLACES)[0]
        if site.task != "position":  # a mix of two named places would be neither
            neighbours[:] = np.arange(len(places))[:, None]
        self._neighbours = torch.tensor(neighbours, device=device)
        self._sigma_m = targets.spread_m(places.spacing_m) if site.task == "position" else 0.0
        heights = np.where(places.located, places.floors, -1) * FLOOR_GAP_M
        scan_positions = places.frame.to_metres(examples.survey.coordinates())
        self._place_points = self.rssi.new_tensor(np.column_stack([np.nan_to_num(places.positions_m), heights]))
        self._scan_points = self.rssi.new_tensor(np.column_stack([scan_positions, heights[examples.place_of_scan]]))
        self._queue = self.places.new_zeros(0)
        self._cache: Tensor | None = None

    def setup(self, stage: str) -> None:
        pipeline = self.pipeline
        fixed = self.augment is None and not any(True for _ in pipeline.features.parameters())
        if fixed and 4 * len(self.rssi) * math.prod(pipeline.feature_shape) <= CACHE_BYTES:
            self._cache = pipeline.features_of(self.rssi)

    def train_dataloader(self) -> Batches[tuple[Tensor, Tensor]]:
        return Batches(lambda _: self.training_batch(), self.round_steps)

    def val_dataloader(self) -> Batches[tuple[Tensor, Truth]]:
        return Batches(self._validation_batch, math.ceil(len(self.validation_rssi) / SCANS_PER_BATCH))

    def transfer_batch_to_device(self, batch: object, device: torch.device, dataloader_idx: int) -> object:
        return batch  # it was made there

    def training_batch(self) -> tuple[Tensor, Tensor]:
        """(batch, *feature_shape) features and (batch, places) target probabilities."""
        rows = self._next_rows()
        if self._cache is not None:
            return self._cache[rows], self._targets(rows)
        rssi, targets = self._scans(rows)
        if self.augment is not None:
            rssi, targets = self.augment(rssi, targets, lambda: self._scans(self._nearby(rows)))
        return self.pipeline.featurise(rssi), targets

    def _validation_batch(self, number: int) -> tuple[Tensor, Truth]:
        rows = slice(number * SCANS_PER_BATCH, (number + 1) * SCANS_PER_BATCH)
        return self.pipeline.featurise(self.validation_rssi[rows]), self.validation_truth.take(rows)

    def _next_rows(self) -> Tensor:
        device = self.rssi.device
        if self.balance:
            return self._draw_from(torch.randint(len(self._counts), (self.batch_size,), device=device))
        while len(self._queue) < self.batch_size:
            self._queue = torch.cat([self._queue, torch.randperm(len(self.rssi), device=device)])
        rows, self._queue = self._queue[: self.batch_size], self._queue[self.batch_size :]
        return rows

    def _draw_from(self, places: Tensor) -> Tensor:
        offsets = torch.randint_like(places, 2**31) % self._counts[places]
        return self._by_place[self._starts[places] + offsets]

    def _nearby(self, rows: Tensor) -> Tensor:
        return self._draw_from(self._neighbours[self.places[rows], torch.randint_like(rows, NEARBY_PLACES)])

    def _scans(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        return self.rssi[rows], self._targets(rows)

    def _targets(self, rows: Tensor) -> Tensor:
        hard = functional.one_hot(self.places[rows], len(self._counts)).float()
        if not self._sigma_m:
            return hard
        points = self._scan_points[rows]
        east, north, up = ((points[:, axis, None] - self._place_points[:, axis]).square() for axis in range(3))
        squared = east + north + up
        closeness = squared / (-2 * self._sigma_m**2)
        # Far places are clamped because arithmetic on denormal numbers is very slow.
        soft = (closeness - closeness.amax(dim=1, keepdim=True)).clamp(min=-30).softmax(dim=1)
        return torch.where(points[:, :1].isnan(), hard, soft)
