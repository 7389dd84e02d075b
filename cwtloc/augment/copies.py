"""Augmentations that append one altered copy of each training scan, on the training device."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np
import pandas as pd
import torch
from pydantic import NonNegativeFloat
from torch import Generator, Tensor

from cwtloc.checks import Share, checked
from cwtloc.survey.survey import Survey

DEFAULT_NOISE_DB = 3.0  # near the 3.4 and 3.5 dB that docs/data.md measures on two public surveys


@runtime_checkable
class AltersReadings(Protocol):
    def altered(self, rssi: Tensor, spots: Tensor, generator: Generator) -> Tensor:
        """A copy of (scans, access_points) dBm, NaN where unheard. `spots` is (scans,), equal for scans of one spot."""


@runtime_checkable
class AltersSurvey(Protocol):
    """For an augmentation that needs the scans' labels. It runs on the CPU."""

    def copies(self, survey: Survey, rng: np.random.Generator) -> Survey:
        """Altered copies of any of the scans, with their labels."""


def makes_copies(augment: object) -> bool:
    return isinstance(augment, AltersReadings | AltersSurvey)


def with_copies(
    augment: object, survey: Survey, access_points: Sequence[str], seed: int, device: torch.device | str = "cpu"
) -> tuple[Tensor, np.ndarray]:
    """(examples, access_points) dBm of the scans and then their copies, and (examples,) the row that each came from."""
    rssi, rows = torch.from_numpy(survey.readings(access_points)).to(device), np.arange(len(survey))
    if survey.labels["is_copy"].any():  # a leaky split has made them already
        return rssi, rows
    if isinstance(augment, AltersReadings):
        spots, generator = torch.tensor(survey.spots(), device=device), Generator(device).manual_seed(seed)
        return torch.cat([rssi, augment.altered(rssi, spots, generator).clamp_(max=0)]), np.r_[rows, rows]
    if isinstance(augment, AltersSurvey):
        copies = augment.copies(survey, np.random.default_rng(seed))
        sources = pd.Index(survey.labels["scan"]).get_indexer(copies.labels.get("scan", []))
        return torch.cat([rssi, torch.from_numpy(copies.readings(access_points)).to(device)]), np.r_[rows, sources]
    return rssi, rows


def pooled_spread_db(rssi: Tensor, spots: Tensor) -> float:
    """The standard deviation of an AP's readings at one spot, pooled over APs and spots."""
    heard, table = ~rssi.isnan(), rssi.new_zeros(int(spots.max()) + 1, rssi.shape[1])
    counts = table.index_add(0, spots, heard.to(rssi.dtype))
    means = table.index_add_(0, spots, rssi.nan_to_num()).div_(counts)
    freedom = int(heard.count_nonzero() - counts.count_nonzero())
    return float(means[spots].sub_(rssi).square_().nansum() / freedom) ** 0.5 if freedom else DEFAULT_NOISE_DB


@checked
@dataclass(frozen=True)
class GaussianNoise:
    """The paper's white Gaussian noise. By default its size is measured on the training scans."""

    sigma_db: NonNegativeFloat | None = None

    def altered(self, rssi: Tensor, spots: Tensor, generator: Generator) -> Tensor:
        """A copy of (scans, access_points) dBm. `spots` is (scans,) a number for each surveyed place."""
        sigma_db = pooled_spread_db(rssi, spots) if self.sigma_db is None else self.sigma_db
        return torch.empty_like(rssi).normal_(0, sigma_db, generator=generator).add_(rssi)


@checked
@dataclass(frozen=True)
class DeviceOffset:
    """One offset per scan, as another phone's antenna would give."""

    sigma_db: NonNegativeFloat = 5.0

    def altered(self, rssi: Tensor, spots: Tensor, generator: Generator) -> Tensor:
        """A copy of (scans, access_points) dBm. `spots` is (scans,) a number for each surveyed place."""
        return rssi + rssi.new_empty(len(rssi), 1).normal_(0, self.sigma_db, generator=generator)


@checked
@dataclass(frozen=True)
class MissedReadings:
    """Each reading is lost with probability `share`."""

    share: Share = 0.2

    def altered(self, rssi: Tensor, spots: Tensor, generator: Generator) -> Tensor:
        """A copy of (scans, access_points) dBm. `spots` is (scans,) a number for each surveyed place."""
        return rssi.masked_fill(torch.empty_like(rssi).uniform_(generator=generator) < self.share, torch.nan)


class LocalAverage:
    """Each scan averaged with another from the same spot."""

    def altered(self, rssi: Tensor, spots: Tensor, generator: Generator) -> Tensor:
        """A copy of (scans, access_points) dBm. `spots` is (scans,) a number for each surveyed place."""
        shuffled = torch.randperm(len(rssi), generator=generator, device=rssi.device)
        ordered, ranks = spots[shuffled].sort(stable=True)
        rows = shuffled[ranks]
        # Each scan's partner is the next one of its spot, and the last one's is the first.
        partners = torch.empty_like(rows)
        partners[rows] = rows.roll(-1).where(ordered.roll(-1) == ordered, rows[torch.searchsorted(ordered, ordered)])
        return torch.stack([rssi, rssi[partners]]).nanmean(dim=0)
