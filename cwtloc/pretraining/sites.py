"""Where pretraining's scans come from: a survey of some site, and later scans of the same site."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Self

import numpy as np
import pandas as pd

from cwtloc.datasets import public
from cwtloc.datasets.homes import Home
from cwtloc.survey.survey import Survey, merge

STOREY_M = 5.0  # how far away the next floor counts as, when part of a site is cut out
SMALLEST_M = 5.0
MOST_SCANS, MOST_LATER_SCANS = 2500, 600
MAX_AGE_S = 4.0
NO_ROOM = -1


@dataclass(frozen=True, eq=False)
class Scans:
    """(scans, access_points) `rssi` in dBm, (scans, 2) `positions` in metres, and (scans,) numbers for the rest."""

    rssi: np.ndarray
    positions: np.ndarray
    floors: np.ndarray
    rooms: np.ndarray
    visits: np.ndarray

    def __len__(self) -> int:
        return len(self.rssi)

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(*(values[rows] for values in vars(self).values()))

    def points(self) -> np.ndarray:
        return pd.factorize(self.positions @ [1, 1j] + 1e6 * self.floors)[0]

    def distances_m(self, position: np.ndarray, floor: int) -> np.ndarray:
        return np.hypot(*(self.positions - position).T) + STOREY_M * np.abs(self.floors - floor)


Site = Callable[[np.random.Generator], tuple[Scans, Scans]]


def _simulated_home(rng: np.random.Generator) -> tuple[Scans, Scans]:
    home, visits = Home(rng), []
    walked = rng.random() < 0.35
    per_room = int(rng.integers(4, 30) if walked else rng.choice([1, 1, 2, 3, 5, 9, 16]))
    spots = home.spots(per_room, rng)
    scans_each = 1 if walked else int(rng.choice([3, 5, 10, 20]))
    for number in range(int(np.clip(MOST_SCANS // (len(spots) * scans_each), 1, rng.choice([1, 1, 1, 2, 2, 4, 8])))):
        spots = home.spots(per_room, rng) if walked else spots
        visits.append(home.visit(spots, scans_each, str(number), rng))
    # Later scans are anywhere in the rooms, back on the surveyed points, or some of each.
    anywhere, revisiting = home.spots(12, rng), 0 if walked else rng.choice([0, 0.5, 1], p=[0.45, 0.3, 0.25])
    again = spots.sample(round(revisiting * len(anywhere)), replace=True, random_state=rng)
    later = [again, anywhere.sample(len(anywhere) - len(again), random_state=rng)]
    if rng.random() < 0.35:
        outside = home.spots(2, rng, outside=True)
        later.append(outside.sample(max(1, len(anywhere) // 10), replace=True, random_state=rng))
    return _scans(merge(visits)), _scans(home.visit(pd.concat(later), 1, "0", rng))


def _simulated_hall(rng: np.random.Generator) -> tuple[Scans, Scans]:
    """Surveyed on the move, perhaps only along its aisles, and with positions that are somewhat off."""
    hall, aisles_m, error_m = Home(rng, large=True), rng.choice([0.1, 4, 8]), rng.uniform(0, 2)

    def walk(scans: int, name: int) -> Survey:
        spots = hall.spots(60, rng)
        spots = spots.sample(min(scans, len(spots)), random_state=rng)
        along = rng.random(len(spots)) < 0.5
        for axis, moved in (("x", along), ("y", ~along)):
            spots.loc[moved, axis] = (spots.loc[moved, axis] / aisles_m).round() * aisles_m + 0.3
        survey = hall.visit(spots, 1, str(name), rng)
        survey.labels[["x", "y"]] += rng.normal(0, error_m, (len(survey), 2))
        gains_db = rng.normal(0, rng.uniform(0, 3), len(survey))[survey.heard.scans()]
        return replace(survey, heard=replace(survey.heard, dbm=survey.heard.dbm + gains_db))

    each = int(np.exp(rng.uniform(3.5, 6)))
    return _scans(merge([walk(each, name) for name in range(4)])), _scans(walk(150, 0))


def _scans(simulated: Survey) -> Scans:
    numbers = (simulated.labels[name].astype(int).to_numpy() for name in ("floor", "room", "visit"))
    return Scans(simulated.rssi, simulated.coordinates(), *numbers)


class _PublicSite:
    """Parts of a public survey, of any size from a few rooms to all of it."""

    def __init__(self, survey: Survey, largest_m: float) -> None:
        self.heard, self.largest_m = survey.fresh(MAX_AGE_S).heard, largest_m
        self.stale = survey.heard
        none = np.full(len(survey), NO_ROOM)
        positions = survey.frame().to_metres(survey.coordinates())
        self.scans = Scans(none[:, None], positions, survey.groups("building", "floor"), none, survey.visits())
        self.devices = survey.groups("device")
        self.months = survey.groups("month")

    def __call__(self, rng: np.random.Generator) -> tuple[Scans, Scans]:
        centre = rng.integers(len(self.scans))
        distances_m = self.scans.distances_m(self.scans.positions[centre], self.scans.floors[centre])
        reach_m = SMALLEST_M * (self.largest_m / SMALLEST_M) ** np.sqrt(rng.random())
        near = np.flatnonzero(distances_m < reach_m)
        surveyed, later = self._divide(near, rng)
        if len(surveyed) > MOST_SCANS and rng.random() < 0.4:  # a smaller part as dense as it is, not a thinner one
            reach_m = np.sort(distances_m[surveyed])[MOST_SCANS]
        if rng.random() < 0.15:
            reach_m *= 0.7  # some later scans lie beyond the survey
        elif len(later):
            later = later[distances_m[later] <= reach_m]
        surveyed = rng.permutation(surveyed[distances_m[surveyed] <= reach_m])[:MOST_SCANS]
        later = rng.permutation(later)[:MOST_LATER_SCANS]
        heard = self.stale if rng.random() < 0.25 else self.heard
        own = heard.take(surveyed)
        used = np.bincount(own.columns, minlength=own.width) > 0
        columns = np.where(used, used.cumsum() - 1, -1)
        first, second = (
            replace(self.scans.take(rows), rssi=heard.take(rows).renumbered(columns, used.sum()).dense())
            for rows in (surveyed, later)
        )
        return first, second

    def _divide(self, rows: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Later scans are from another month, phone or visit where there is one, and else from other points."""
        if self.months.any():
            month = 0 if rng.random() < 0.6 else rng.integers(self.months.max())
            gap = np.abs(self.months[rows] - month)
            return rows[gap == 0], rows[(gap > 0) & (gap <= rng.choice([1, 3, 6, 24]))]
        choices = [self.devices[rows]] * (rng.random() < 0.7) + [
            self.scans.visits[rows],
            self.scans.take(rows).points(),
        ]
        groups = next((groups for groups in choices if np.ptp(groups)), choices[-1])
        names = rng.permutation(np.unique(groups))
        later = np.isin(groups, names[: max(1, round(rng.uniform(0.1, 0.35) * len(names)))])
        return rows[~later], rows[later]


def _training_part(survey: Survey) -> Survey:
    """No official test scan gets past this."""
    return survey.take((survey.labels["part"] != "test").to_numpy() & (survey.heard.counts() > 0))


def _library() -> Survey:
    """The training visits of every month but the last, on which `library_later` is tested."""
    months = [_training_part(public.library(month)) for month in public.LIBRARY_MONTHS[:-1]]
    return merge([replace(each, labels=each.labels.assign(month=month)) for month, each in enumerate(months)])


def _public(load: Callable[[], Survey], largest_m: float) -> Site:
    return _PublicSite(_training_part(load()), largest_m)


SITES: dict[str, Callable[[], Site]] = {
    "homes": lambda: _simulated_home,
    "halls": lambda: _simulated_hall,
    "uji": partial(_public, public.uji, 150),
    "tampere": partial(_public, public.tampere, 400),
    "library": partial(_public, _library, 60),
    "wifine": partial(_public, public.wifine, 100),
    "mall": partial(_public, public.mall, 150),
    "robot": partial(_public, public.robot, 40),
    "dsi": partial(_public, public.dsi, 250),
}

CREDITS = {
    "homes": "Simulated homes and offices",
    "halls": "Simulated large buildings",
    "uji": "UJIIndoorLoc: Torres-Sospedra et al., IPIN 2014. CC BY 4.0",
    "tampere": "Lohan et al., Data 2(4):32, 2017. CC BY 4.0",
    "library": "Mendoza-Silva et al., Data 3(1):3, 2018. CC BY 4.0",
    "wifine": "WiFine: Khassanov et al., SII 2021. MIT",
    "mall": "XYZ10 and Microsoft Research, Indoor Location Competition 2.0 sample data. MIT",
    "robot": "The cv2x-wifi-fingerprint project. MIT",
    "dsi": "Moreira, Silva and Torres-Sospedra, the DSI dataset, doi 10.5281/zenodo.3778646. CC BY 4.0",
}


@cache
def load_site(name: str) -> Site:
    return SITES[name]()
