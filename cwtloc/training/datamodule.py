"""The DataModule that generates any feature's data set, plain or augmented, on the device."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

import numpy as np
import pandas as pd
import pytorch_lightning as pl
import torch
from torch import Tensor
from torch.nn import functional

from cwtloc.survey.survey import Survey, group_numbers
from cwtloc.training.method import Method
from cwtloc.training.pipeline import SCANS_PER_BATCH, Model
from cwtloc.training.targets import LEVEL_GAP_M, neighbourhood

CACHE_BYTES = 512 * 2**20  # features past this are made again for each batch
ROUND_STEPS = (25, 250)  # a validation round follows each epoch, within these bounds
NEARBY_PLACES = 6
MAX_VALIDATION_SCANS = 4000

T = TypeVar("T")


class Truth(NamedTuple):
    """Per scan: (n,) `label` and `level` numbers, −1 if unknown to the model; (n, 2) `position` in metres."""

    label: Tensor
    level: Tensor
    position: Tensor

    def take(self, rows: Tensor | slice) -> "Truth":
        return Truth(*(values[rows] for values in self))


def truth_of(survey: Survey, model: Model) -> Truth:
    places = model.places

    def numbers(names: list[str], of_places: np.ndarray) -> Tensor:
        names = [name for name in names if name in places.table]
        both = np.concatenate([places.table[names], survey.labels.reindex(columns=names)])
        groups = group_numbers(pd.DataFrame(both, columns=names), names)
        lookup = np.full(groups.max() + 1, -1)
        lookup[groups[: len(places)]] = of_places
        return torch.tensor(lookup[groups[len(places) :]], device=model.pipeline.device)

    metres = places.frame.to_metres(survey.coordinates())
    return Truth(
        numbers(["building", "floor", "room", "point"], places.labels),
        numbers(["building", "floor"], places.levels),
        torch.tensor(metres, dtype=torch.float32, device=model.pipeline.device),
    )


def thinned(survey: Survey) -> Survey:
    """Evenly spaced scans, few enough to score again and again."""
    return survey.take(np.arange(0, len(survey), max(1, math.ceil(len(survey) / MAX_VALIDATION_SCANS))))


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
    """Holds raw readings on the model's device and yields whole batches of features and targets.

    Args:
        train: The training scans, with any augmented copies.
        places: (scans,) each training scan's place.
    """

    def __init__(self, model: Model, method: Method, train: Survey, places: np.ndarray, validation: Survey) -> None:
        super().__init__()
        self.model, self.method = model, method
        device = model.pipeline.device
        self.rssi = model.readings(train)
        self.places = torch.tensor(places, device=device)
        self.validation_rssi, self.validation_truth = model.readings(validation), truth_of(validation, model)
        self.batch_size = method.schedule.batch_size
        self.round_steps = int(np.clip(len(train) // self.batch_size, *ROUND_STEPS))
        if method.schedule.patience is None and method.alters_batches:
            self.round_steps = ROUND_STEPS[1]

        self._by_place = self.places.argsort(stable=True)
        self._counts = self.places.bincount()
        self._starts = self._counts.cumsum(dim=0) - self._counts
        neighbours, spacing_m = neighbourhood(model.places, NEARBY_PLACES)
        self._neighbours = torch.tensor(neighbours, device=device)
        if model.task != "position":  # a mix of two named places would be neither
            self._neighbours = torch.arange(len(neighbours), device=device)[:, None].expand(-1, NEARBY_PLACES)
        self._sigma_m = method.decoding.spread_m(spacing_m) if model.task == "position" else 0.0
        decoder = model.pipeline.decoder
        heights = torch.where(decoder.located > 0, decoder.levels * LEVEL_GAP_M, -LEVEL_GAP_M)
        self._place_points = torch.cat([decoder.positions, heights[:, None]], dim=1)
        self._scan_points = torch.cat([truth_of(train, model).position, heights[self.places, None]], dim=1)
        self._queue = self.places.new_zeros(0)
        self._cache: Tensor | None = None

    @torch.no_grad()
    def features_of(self, rssi: Tensor) -> Tensor:
        """All the scans' features at once, for when they are known to fit in memory."""
        features = rssi.new_empty(len(rssi), *self.model.pipeline.feature_shape)
        for part, out in zip(rssi.split(SCANS_PER_BATCH), features.split(SCANS_PER_BATCH), strict=True):
            if len(part):
                out.copy_(self.model.pipeline.featurise(part))
        return features

    def setup(self, stage: str) -> None:
        pipeline = self.model.pipeline
        fixed = not self.method.alters_batches and not any(True for _ in pipeline.features.parameters())
        if fixed and 4 * len(self.rssi) * math.prod(pipeline.feature_shape) <= CACHE_BYTES:
            self._cache = self.features_of(self.rssi)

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
        if self.method.alters_batches:
            rssi, targets = self.method.augment(rssi, targets, lambda: self._scans(self._nearby(rows)))
        return self.model.pipeline.featurise(rssi), targets

    def _validation_batch(self, number: int) -> tuple[Tensor, Truth]:
        rows = slice(number * SCANS_PER_BATCH, (number + 1) * SCANS_PER_BATCH)
        return self.model.pipeline.featurise(self.validation_rssi[rows]), self.validation_truth.take(rows)

    def _next_rows(self) -> Tensor:
        device = self.rssi.device
        if self.method.schedule.balance:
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
