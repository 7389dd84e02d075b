"""Which recent scans stand in for each surveyed place, and imputing the survey's missing readings from them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from cwtloc.locating.upkeep.matching import squared_distances
from cwtloc.survey.places import Places
from cwtloc.survey.readings import Readings
from cwtloc.survey.survey import IMPUTED, Survey

NEIGHBOURS, FEWEST_NEIGHBOURS = 40, 3
LEAST_REACH_M = 2.5
LOUD_DB, FLAT_DB = 40, 8
CLEAR_DB, STEADY_SHARE = 25, 0.7  # a fixed AP this far above the floor is heard at least this often
UNSEEN_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class Neighbours:
    """`scans` is (places, NEIGHBOURS) recent scans, the likeliest first. The first `counts` lie at the place."""

    scans: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, places: Places, means: csr_array, recent: csr_array, located: np.ndarray, used: np.ndarray) -> Self:
        """From each place's mean strengths, and (recent, neighbours) the places of each scan's nearest references."""
        squares = squared_distances(means, recent, used)
        labels = places.labels[located]
        label = labels[np.arange(len(labels)), (labels[:, :, None] == labels[:, None]).sum(axis=2).argmax(axis=1)]
        agree = (labels == label[:, None]) & places.located[located]
        positions = np.nan_to_num(places.positions_m) @ [1, 1j]
        position = (positions[located] * agree).sum(axis=1) / np.maximum(agree.sum(axis=1), 1)
        far = np.abs(positions[:, None] - position) > max(LEAST_REACH_M, places.spacing_m)
        near = (places.labels[:, None] == label) & ~(far & places.located[:, None] & agree.any(axis=1))
        scans = np.argsort(squares + ~near * (squares.max() + 1), axis=1)
        # A room is larger than a point, so all its scans are needed to show it.
        most = np.where(places.located, NEIGHBOURS, 5 * NEIGHBOURS)
        return cls(scans[:, : most.max()], np.minimum(near.sum(axis=1), most))

    @property
    def covered(self) -> np.ndarray:
        return self.counts >= FEWEST_NEIGHBOURS

    @property
    def usable(self) -> np.ndarray:
        """(places,) how many of `scans` stand in. A place with too few takes the most alike from elsewhere."""
        return np.maximum(self.counts, min(FEWEST_NEIGHBOURS, self.scans.shape[1]))

    def drawn(self, place_of_scan: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """(scans,) a neighbour for each of the survey's scans."""
        return self.scans[place_of_scan, rng.integers(self.usable[place_of_scan])]


@dataclass(frozen=True, eq=False)
class Profiles:
    """How some APs sound at each place. Tables are (places, some APs), with the APs' columns as their names.

    Attributes:
        shares: Of the place's neighbours, those that heard the AP.
        strengths: Their mean, in dB above the floor; NaN if none did.
        covered: (places,) true where the neighbours lie at the place.
    """

    shares: pd.DataFrame
    strengths: pd.DataFrame
    covered: np.ndarray

    @classmethod
    def of(cls, neighbours: Neighbours, recent: csr_array, columns: np.ndarray) -> Self:
        counts, recent = neighbours.usable, recent[:, columns]
        taken = np.arange(neighbours.scans.shape[1]) < counts[:, None]
        entries = (np.repeat(1 / counts, counts), neighbours.scans[taken], np.r_[0, counts.cumsum()])
        mean = csr_array(entries, shape=(len(counts), recent.shape[0]))
        shares = pd.DataFrame((mean @ recent.sign()).toarray(), columns=columns)
        return cls(shares, (mean @ recent).toarray() / shares.where(shares > 0), neighbours.covered)

    def hotspots(self) -> pd.Index:
        """The APs that are equally loud everywhere, or that come and go where they are strong."""
        seen = self.strengths[self.covered]
        is_carried = (seen.median() >= LOUD_DB) & (seen.quantile(0.9) - seen.quantile(0.1) < FLAT_DB)
        return seen.columns[is_carried | (self.shares[self.covered][seen >= CLEAR_DB].mean() < STEADY_SHARE)]

    def unseen(self) -> pd.Index:
        """The APs that reach places without recent scans. Known at only some, one would pull scans toward those."""
        beyond = self.shares[~self.covered].sum() > UNSEEN_SHARE * self.shares.sum()
        return self.shares.columns[beyond | (self.covered.mean() < 0.5)]


def with_imputed_readings(survey: Survey, kept: np.ndarray, imputed: Readings, from_others: bool) -> Survey:
    """A copy with its own readings of the APs in an (access_points,) mask, and those of `imputed` added."""
    own = survey.heard.keep(kept[survey.heard.columns])
    scans, columns, dbm = (
        np.concatenate(both)
        for both in zip(*((each.scans(), each.columns, each.dbm) for each in (own, imputed)), strict=True)
    )
    ages_s = None if own.ages_s is None else np.r_[own.ages_s, np.full(len(imputed.dbm), np.nan)]
    labels = survey.labels.assign(**{IMPUTED: True}) if from_others and len(imputed.dbm) else survey.labels
    return replace(
        survey, labels=labels, heard=Readings.from_entries(scans, columns, dbm, (len(survey), own.width), ages_s)
    )
