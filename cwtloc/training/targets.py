"""From a survey's labels to the places that a network chooses among."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from sklearn.cluster import KMeans

from cwtloc.errors import UserError
from cwtloc.inference.places import Places
from cwtloc.survey.survey import Survey
from cwtloc.survey.tasks import classes_of

LEVEL_GAP_M = 1e4  # puts other floors out of reach of any distance within one
DEFAULT_SPACING_M = 1.0
CLUSTERED_POSITIONS = 30_000
_COLUMNS = {
    "room": ["room", "floor", "building"],
    "point": ["room", "point", "floor", "building", "x", "y"],
    "position": ["room", "floor", "building", "x", "y"],
}


def make_places(survey: Survey, task: str, max_places: int) -> tuple[Places, np.ndarray]:
    """The places, and (scans,) the place of each scan."""
    if task == "position" and survey.has("room"):
        survey = _complete_rooms(survey)
    numbers = _anchors(survey, max_places) if task == "position" else classes_of(survey, task)
    if numbers.max() == 0:
        what = "position" if task == "position" else task
        raise UserError(
            f"The training scans of {survey.name} all come from one {what}, so there is nothing to tell "
            f"apart: add scans from at least one other {what}."
        )
    columns = list(filter(survey.has, _COLUMNS[task]))
    how = {name: "mean" if name in ("x", "y") else "first" for name in columns}
    table = survey.labels.groupby(numbers).agg(how).reset_index(drop=True)
    return Places(table, survey.frame()), numbers


def _complete_rooms(survey: Survey) -> Survey:
    """Give a scan without a room that of other scans at the very same position."""
    rooms = survey.labels["room"]
    at_position = rooms.groupby(survey.groups("building", "floor", "x", "y")).transform("first")
    return replace(survey, labels=survey.labels.assign(room=rooms.fillna(at_position)))


def _anchors(survey: Survey, limit: int) -> np.ndarray:
    """Each distinct position, or clusters of them within each room and floor if there are too many."""
    table = pd.DataFrame({"room": survey.rooms(), "spot": survey.groups("x", "y")})
    metres = survey.frame().to_metres(survey.coordinates())
    placed = ~np.isnan(metres).any(axis=1)
    table.loc[~placed, "spot"] = -1
    total = len(table.drop_duplicates())
    if total > limit:
        rng = np.random.default_rng(0)
        for rows in table[placed].groupby("room").groups.values():
            distinct = np.unique(metres[rows], axis=0)
            count = max(1, len(distinct) * limit // total)
            sample = rng.permutation(distinct)[: max(count, CLUSTERED_POSITIONS)]
            clusters = KMeans(count, n_init=1, max_iter=20, random_state=0).fit(sample)
            table.loc[rows, "spot"] = clusters.predict(metres[rows])
    return table.groupby(["room", "spot"]).ngroup().to_numpy()


def neighbourhood(places: Places, count: int) -> tuple[np.ndarray, float]:
    """(places, count) the nearest other places on the same floor, and the spacing in metres.

    A place stands in for the neighbours that it lacks. The spacing is the median distance to the
    third-nearest place.
    """
    neighbours = np.repeat(np.arange(len(places))[:, None], count, axis=1)
    located = np.flatnonzero(~np.isnan(places.positions_m[:, 0]))
    if not len(located):
        return neighbours, DEFAULT_SPACING_M
    points = np.column_stack([places.positions_m, places.levels * LEVEL_GAP_M])[located]
    distances, found = KDTree(points).query(points, count + 1, distance_upper_bound=LEVEL_GAP_M / 2)
    exists = np.isfinite(distances[:, 1:])
    neighbours[located] = np.where(exists, located[found[:, 1:] % len(located)], located[:, None])
    third = np.where(exists, distances[:, 1:], 0)[:, :3].max(axis=1)
    return neighbours, float(np.median(third[third > 0])) if third.any() else DEFAULT_SPACING_M
