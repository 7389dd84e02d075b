"""APs that were switched on or off between two visits to a place."""

import numpy as np
import pandas as pd

from cwtloc.survey.readings import spans
from cwtloc.survey.survey import Survey

EXPECTED_READINGS = 10  # an AP was off if this many scans should have heard it and none did
SILENT_SHARE = 0.05  # … and they are at least this share of those that did
RELIABLE_SHARE = 0.7
RELIABLE_SCANS = SILENT_SCANS = 5  # at one place, on each side of the change: fewer can miss an AP by chance
STRONG_DBM = -88  # weaker APs come and go with the phone
OTHER_PHONE_GAP_S = 30 * 86_400
KEPT_SHARE = 0.3  # of all readings; if less would be left, the site has changed too much to choose
STAYS_PER_BLOCK = 2_000_000


def unsettled_access_points(survey: Survey, places: np.ndarray) -> list[str]:
    """APs that would tell a model when a place was surveyed instead of where it is.

    After a resurvey of some rooms, a new AP is heard only in those, and a removed one only in the
    others. Either would pull every later scan toward the resurveyed rooms.

    Args:
        places: (scans,) the place of each scan.
    """
    visits, heard = survey.visits(), survey.heard
    if visits.max(initial=0) == 0 or not len(heard.dbm):
        return []
    places = np.unique(places, return_inverse=True)[1]
    lives, stays = _Lives(survey, visits), _Stays(places, visits)
    before, after = _missed_scans(survey, places, lives, stays)
    readings = np.bincount(heard.columns, minlength=heard.width)
    enough = np.maximum(EXPECTED_READINGS, SILENT_SHARE * readings)
    unsettled = np.zeros(heard.width, bool)
    for side, missed in enumerate((before, after)):
        for column in np.flatnonzero(missed >= enough):
            # A change does no harm once every place has been surveyed since.
            silent = lives.before_and_after(np.array([column]), np.arange(visits.max() + 1))[side]
            is_earlier = ~silent if side else silent
            unsettled[column] |= np.logical_and.reduceat(is_earlier[stays.visits], stays.firsts).any()
    if readings[unsettled].sum() > (1 - KEPT_SHARE) * readings.sum():
        return []
    return [survey.access_points[column] for column in np.flatnonzero(unsettled)]


class _Stays:
    """Each visit to each place, in order of place.

    Attributes:
        visits, scans: (stays,) each one's visit, and its number of scans.
        firsts, counts: (places,) each place's first stay, and how many it has.
    """

    def __init__(self, places: np.ndarray, visits: np.ndarray) -> None:
        keys, self.scans = np.unique(places * (visits.max() + 1) + visits, return_counts=True)
        place_of, self.visits = np.divmod(keys, visits.max() + 1)
        _, self.firsts, self.counts = np.unique(place_of, return_index=True, return_counts=True)


class _Lives:
    """When, and by which phones, each AP was heard. Its methods take arrays of columns and of visits."""

    def __init__(self, survey: Survey, visits: np.ndarray) -> None:
        clock = survey.labels["time"] if survey.has_clock() else pd.Series(np.arange(len(survey)))
        self._starts, self._ends = (clock.groupby(visits).agg(which).to_numpy(float) for which in ("min", "max"))
        self._devices = pd.Series(survey.groups("device")).groupby(visits).first().to_numpy()
        self._width = survey.heard.width
        hearing, columns = (axis.astype(np.int64) for axis in survey.heard.totals(visits).nonzero())
        self._first, self._last = np.full(self._width, np.inf), np.full(self._width, -np.inf)
        with np.errstate(invalid="ignore"):  # a visit without times leaves its APs' lives unknown
            np.minimum.at(self._first, columns, self._starts[hearing])
            np.maximum.at(self._last, columns, self._ends[hearing])
        self._heard_on = pd.Index(hearing * self._width + columns)
        self._heard_by = pd.Index(self._devices[hearing] * self._width + columns).unique()

    def heard_on(self, columns: np.ndarray, visits: np.ndarray) -> np.ndarray:
        return self._heard_on.get_indexer(visits * self._width + columns) >= 0

    def before_and_after(self, columns: np.ndarray, visits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Whether the visit ended before the AP was first heard, and whether it began after it was last heard."""
        # Phones differ in the bands and channels that they hear, so another phone's silence says little.
        same_phone = self._heard_by.get_indexer(self._devices[visits] * self._width + columns) >= 0
        least_gap = np.where(same_phone, 0, OTHER_PHONE_GAP_S)
        before = self._first[columns] - self._ends[visits] > least_gap
        return before, self._starts[visits] - self._last[columns] > least_gap


def _missed_scans(survey: Survey, places: np.ndarray, lives: _Lives, stays: _Stays) -> np.ndarray:
    """(2, access_points) scans before and after each AP's life, at the places where it is reliably heard."""
    heard = survey.heard
    strong = heard.totals(places, (heard.dbm >= STRONG_DBM).astype(np.int32)).tocoo()
    often = np.flatnonzero(strong.data >= RELIABLE_SHARE * RELIABLE_SCANS)
    blocks = np.cumsum(stays.counts[strong.row[often]]) // STAYS_PER_BLOCK
    missed = np.zeros((2, heard.width))
    for pairs in np.split(often, np.flatnonzero(np.diff(blocks)) + 1):
        # One entry for each stay at the place of each pair of a place and an AP.
        counts = stays.counts[strong.row[pairs]]
        pair, stay = np.repeat(np.arange(len(pairs)), counts), spans(stays.firsts[strong.row[pairs]], counts)
        columns, visits, scans = strong.col[pairs][pair], stays.visits[stay], stays.scans[stay]
        during = np.bincount(pair, scans * lives.heard_on(columns, visits), len(pairs))
        reliable = (strong.data[pairs] >= RELIABLE_SHARE * during)[pair]
        for total, silent in zip(missed, lives.before_and_after(columns, visits), strict=True):
            at_place = np.bincount(pair, scans * (silent & reliable), len(pairs))
            total += np.bincount(strong.col[pairs], at_place * (at_place >= SILENT_SCANS), heard.width)
    return missed
