"""Augmentations that append one altered copy of each training scan."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cwtloc.errors import require_number
from cwtloc.survey.readings import Readings
from cwtloc.survey.survey import Survey

DEFAULT_NOISE_DB = 3.0


def pooled_spread_db(survey: Survey) -> float:
    """The spread of each AP's heard readings at one place, pooled over APs and places."""
    scans, columns = survey.heard.scans(), survey.heard.columns
    readings = pd.Series(survey.heard.dbm, dtype=float)
    cells = readings.groupby([survey.spots()[scans], columns])
    freedom = len(readings) - cells.ngroups
    if freedom == 0:
        return DEFAULT_NOISE_DB
    return float(np.sqrt(((readings - cells.transform("mean")) ** 2).sum() / freedom))


def _with_readings(survey: Survey, rssi: np.ndarray) -> Survey:
    return replace(survey, heard=Readings.from_dense(np.minimum(rssi, 0)))


class NoCopies:
    def copies(self, survey: Survey, rng: np.random.Generator) -> Survey:
        return survey.take(np.arange(0))


@dataclass
class GaussianNoise:
    """The paper's white Gaussian noise. By default its size is measured on the survey."""

    sigma_db: float | None = None

    def __post_init__(self) -> None:
        if self.sigma_db is not None:
            require_number("augment.sigma_db", self.sigma_db, least=0)

    def copies(self, survey: Survey, rng: np.random.Generator) -> Survey:
        sigma = pooled_spread_db(survey) if self.sigma_db is None else self.sigma_db
        return _with_readings(survey, survey.rssi + sigma * rng.standard_normal(survey.rssi.shape, np.float32))


@dataclass
class DeviceOffset:
    """One offset per scan, as another phone's antenna would give."""

    sigma_db: float = 5.0

    def __post_init__(self) -> None:
        require_number("augment.sigma_db", self.sigma_db, least=0)

    def copies(self, survey: Survey, rng: np.random.Generator) -> Survey:
        return _with_readings(survey, survey.rssi + rng.normal(0, self.sigma_db, (len(survey), 1)))


@dataclass
class MissedReadings:
    """Each reading is lost with probability `share`."""

    share: float = 0.2

    def __post_init__(self) -> None:
        require_number("augment.share", self.share, least=0, most=1)

    def copies(self, survey: Survey, rng: np.random.Generator) -> Survey:
        return _with_readings(survey, np.where(rng.random(survey.rssi.shape) < self.share, np.nan, survey.rssi))


class LocalAverage:
    """Each scan averaged with another from the same place."""

    def copies(self, survey: Survey, rng: np.random.Generator) -> Survey:
        partners = np.arange(len(survey))
        for rows in pd.Series(partners).groupby(survey.spots()).indices.values():
            shuffled = rng.permutation(rows)
            partners[shuffled] = np.roll(shuffled, 1)
        own, other = survey.rssi, survey.rssi[partners]
        return _with_readings(survey, (np.where(np.isnan(own), other, own) + np.where(np.isnan(other), own, other)) / 2)
