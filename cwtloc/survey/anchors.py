"""From a survey's labels to places: its rooms, its points, or anchors among its positions."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cwtloc.survey.places import Places
from cwtloc.survey.survey import Survey
from cwtloc.survey.tasks import classes_of

CLUSTERED_POSITIONS = 30_000
SQUARES_M = (1.0, 1.5, 2.0, 2.5)
SCANS_PER_SQUARE = 5
FEW_SQUARES = 128
SCANS_PER_POINT = 3  # with this many at a usual position, the survey was made standing still
_COLUMNS = {
    "room": ["room", "floor", "building"],
    "point": ["room", "point", "floor", "building", "x", "y"],
    "position": ["room", "floor", "building", "x", "y"],
}


def make_places(survey: Survey, task: str, max_places: int | None) -> tuple[Places, np.ndarray]:
    """The places, and (scans,) the place of each scan.

    Args:
        max_places: Positions are clustered into about this many. With None, walks are cut into squares.
    """
    if task == "position" and survey.has("room"):
        survey = _complete_rooms(survey)
    if task == "position":
        metres = survey.frame().to_metres(survey.coordinates())
        rooms = survey.rooms()
        numbers = _squares(metres, rooms) if max_places is None else cluster_positions(metres, rooms, max_places)
    else:
        numbers = classes_of(survey, task)
    columns = list(filter(survey.has, _COLUMNS[task]))
    return Places.averaged(survey.labels[columns], numbers, survey.frame()), numbers


def _complete_rooms(survey: Survey) -> Survey:
    """Give a scan without a room that of other scans at the very same position."""
    rooms = survey.labels["room"]
    at_position = rooms.groupby(survey.groups("building", "floor", "x", "y")).transform("first")
    return replace(survey, labels=survey.labels.assign(room=rooms.fillna(at_position)))


def _distinct(rooms: np.ndarray, metres: np.ndarray) -> np.ndarray:
    """(rows,) a number per room and position. A room's rows without a position share one, its first."""
    keys = np.column_stack([rooms, np.nan_to_num(metres, nan=-np.inf)])
    order = np.lexsort(keys.T[::-1])
    numbers = np.empty(len(keys), np.int64)
    numbers[order] = np.r_[0, (keys[order][1:] != keys[order][:-1]).any(axis=1).cumsum()]
    return numbers


def is_standing(points: np.ndarray) -> bool:
    """Whether scans at these (scans,) numbered positions were taken standing still."""
    return bool(np.median(np.bincount(points)) >= SCANS_PER_POINT)


def _squares(metres: np.ndarray, rooms: np.ndarray) -> np.ndarray:
    """The surveyed points themselves, or else the smallest squares that hold a few scans each."""
    points = _distinct(rooms, metres)
    if is_standing(points):
        return points
    numbers = points
    for side_m in SQUARES_M:
        numbers = _distinct(rooms, np.round(metres / side_m))
        if numbers.max() < max(FEW_SQUARES, len(metres) / SCANS_PER_SQUARE):
            break
    return numbers if numbers.max() else points


def cluster_positions(metres: np.ndarray, rooms: np.ndarray, limit: int) -> np.ndarray:
    """(rows,) a number per distinct position, or per cluster of them within each room if there are too many."""
    table = pd.DataFrame({"room": rooms, "spot": _distinct(rooms, metres)})
    total = table["spot"].max() + 1
    if total > limit:
        from sklearn.cluster import KMeans

        placed = ~np.isnan(metres).any(axis=1)
        table.loc[~placed, "spot"] = -1
        rng = np.random.default_rng(0)
        for rows in table[placed].groupby("room").groups.values():
            distinct = np.unique(metres[rows], axis=0)
            count = max(1, len(distinct) * limit // total)
            sample = rng.permutation(distinct)[: max(count, CLUSTERED_POSITIONS)]
            clusters = KMeans(count, n_init=1, max_iter=20, random_state=0).fit(sample)
            table.loc[rows, "spot"] = clusters.predict(metres[rows])
    return table.groupby(["room", "spot"]).ngroup().to_numpy()
