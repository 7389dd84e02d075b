"""APs that were switched on or off while the survey was being made."""

import numpy as np
import pandas as pd

from cwtloc.survey.survey import Survey

EXPECTED_READINGS = 10  # an AP was off if this many scans should have heard it and none did
SILENT_SHARE = 0.05  # … and they are at least this share of those that did
RELIABLE_SHARE = 0.7
STRONG_DBM = -88  # weaker APs come and go with the phone
OTHER_PHONE_GAP_S = 30 * 86_400
KEPT_SHARE = 0.3  # of all readings; if less would be left, the site has changed too much to choose


def unsettled_access_points(survey: Survey, places: np.ndarray) -> list[str]:
    """APs that would tell a model when a place was surveyed instead of where it is.

    After a resurvey of some rooms, a new AP is heard only in those, and a removed one only in the
    others. Either would pull every later scan toward the resurveyed rooms.

    Args:
        places: (scans,) the place of each scan.
    """
    visits = survey.visits()
    if visits.max() == 0:
        return []
    clock = survey.labels["time"] if survey.has_clock() else pd.Series(np.arange(len(survey)))
    starts, ends = (clock.groupby(visits).agg(which).to_numpy() for which in ("min", "max"))
    devices = pd.Series(survey.groups("device")).groupby(visits).first().to_numpy()
    scans = pd.crosstab(visits, places).to_numpy()  # (visits, places)
    unsettled, readings = [], np.zeros(len(survey.access_points))
    for column, levels in enumerate(survey.rssi.T):
        heard = np.flatnonzero(~np.isnan(levels))
        readings[column] = len(heard)
        if not len(heard):
            continue
        hearing = np.unique(visits[heard])
        earlier_by, later_by = starts[hearing].min() - ends, starts - ends[hearing].max()
        # Phones differ in the bands and channels that they hear, so another phone's silence says little.
        least_gap = np.where(np.isin(devices, devices[hearing]), 0, OTHER_PHONE_GAP_S)
        before, after = scans[earlier_by > least_gap].sum(axis=0), scans[later_by > least_gap].sum(axis=0)
        during = scans[hearing].sum(axis=0)
        strong = np.bincount(places[heard[levels[heard] >= STRONG_DBM]], minlength=scans.shape[1])
        reliable = (strong >= RELIABLE_SHARE * during) & (during >= 3)
        enough = max(EXPECTED_READINGS, SILENT_SHARE * len(heard))
        # A new AP does no harm once every place has been surveyed with it.
        appeared = before[reliable].sum() >= enough and (before == scans.sum(axis=0)).any()
        if appeared or after[reliable].sum() >= enough:
            unsettled.append(column)
    if readings[unsettled].sum() > (1 - KEPT_SHARE) * readings.sum():
        return []
    return [survey.access_points[column] for column in unsettled]
