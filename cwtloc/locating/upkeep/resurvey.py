"""Where a survey's newer visits disagree with its older ones, the newer win."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cwtloc.locating.upkeep.imputation import with_imputed_readings
from cwtloc.locating.upkeep.matching import FLOOR_DBM, squared_distances, strengths
from cwtloc.locating.upkeep.moved import SAME_PATTERN, SILENT_DB, TELLING_DB, box_of
from cwtloc.survey.health import STRONG_DBM
from cwtloc.survey.survey import Survey, group_numbers
from cwtloc.text import counted, listed

AREA_M = 4.0
FEWEST_SCANS = 5  # in an area, on each side
COMMON_SHARE = 0.25  # of the older areas must be surveyed again
MOVED_DB, TIMES_USUAL = 12.0, 3.0
MOST_BREAKS = 6
NEIGHBOURS = 3


def settled(survey: Survey, seed: int) -> tuple[Survey, list[str]]:
    """Without what its own visits show to be out of date; and what was done."""
    survey, lines = newer_wins(survey, seed)
    if len(hotspots := _hotspots(survey)):
        names = [survey.access_points[column] for column in hotspots]
        survey = replace(survey, heard=survey.heard.keep(~np.isin(survey.heard.columns, hotspots)))
        lines.append(
            f"Left out {counted(len(names), 'access point')} heard strongly on one visit to a room, and never on the "
            f"others or elsewhere, like a hotspot: {listed(names, len(names))}."
        )
    return survey, lines


def _hotspots(survey: Survey) -> np.ndarray:
    """The columns of APs that only one visit to one room heard, strongly, though that device came at other times."""
    if not survey.has("room") or not len(survey.heard.dbm):
        return np.empty(0, int)
    rooms = survey.groups("building", "floor", "room", "device")
    stays = group_numbers(pd.DataFrame({"room": rooms, "visit": survey.visits()}), ["room", "visit"])
    heard, others = survey.heard, np.zeros(stays.max() + 1)
    others[stays] = np.bincount(rooms)[rooms] - np.bincount(stays)[stays]
    strong = heard.totals(stays, (heard.dbm >= STRONG_DBM).astype(np.int32))[others >= FEWEST_SCANS]
    is_strong = (strong >= FEWEST_SCANS).sum(axis=0) > 0
    return np.flatnonzero(is_strong & ((heard.totals(stays) > 0).sum(axis=0) == 1))


def newer_wins(survey: Survey, seed: int = 0) -> tuple[Survey, list[str]]:
    """A copy in which APs that moved between visits sound as they do now, or are left out; and what was done."""
    areas, best = _areas(survey), (np.zeros(len(survey), bool), np.empty(0, int))
    for is_newer in _breaks(survey):
        best = max(best, (is_newer, _moved(survey, areas, is_newer)), key=lambda found: len(found[1]))
    is_newer, columns = best
    if not len(columns):
        return survey, []
    heard, anything = strengths(survey.heard), np.ones(survey.heard.width, bool)
    before = heard[np.flatnonzero(~is_newer)]
    columns = np.unique(np.concatenate([box_of(column, before, anything) for column in columns]))
    moved, names = np.isin(np.arange(len(anything)), columns), [survey.access_points[column] for column in columns]
    what = f"{counted(len(names), 'access point')} moved between visits: {listed(names, 4)}."
    if not np.isin(areas[~is_newer], areas[is_newer]).all():
        kept = replace(survey, heard=survey.heard.keep(~moved[survey.heard.columns]))
        return kept, [f"{what} Left out, since the newer visits do not cover the whole site: survey the rest again."]
    neighbours, rng = np.arange(len(survey)), np.random.default_rng(seed)
    for rows in pd.Series(areas).groupby(areas).indices.values():
        if len(older := rows[~is_newer[rows]]):
            newer = rows[is_newer[rows]][-1000:]
            nearest = squared_distances(heard[older], heard[newer], ~moved).argsort(axis=1)[:, :NEIGHBOURS]
            neighbours[older] = newer[nearest[np.arange(len(older)), rng.integers(nearest.shape[1], size=len(older))]]
    imputed = survey.heard.keep(moved[survey.heard.columns]).take(neighbours)
    return with_imputed_readings(survey, ~moved, imputed, True), [f"{what} The newer visits' readings are used."]


def _areas(survey: Survey) -> np.ndarray:
    """(scans,) rooms, or else squares of a floor, or else points."""
    if survey.has("room") or not survey.has("x"):
        return survey.rooms() if survey.has("room") else survey.spots()
    east, north = (survey.frame().to_metres(survey.coordinates()) // AREA_M).T
    return group_numbers(survey.labels.assign(x=east, y=north), ["building", "floor", "x", "y"])


def _breaks(survey: Survey) -> list[np.ndarray]:
    """For each long pause between visits, (scans,) true after it. Without a clock, rows give the order."""
    clock = survey.labels["time"] if survey.has_clock() else pd.Series(np.arange(len(survey)))
    spans = clock.groupby(visits := survey.visits()).agg(["min", "max"]).dropna().sort_values("min")
    pauses = (spans["min"] - spans["max"].cummax().shift()).loc[lambda pause: pause > 0][::-1]
    return [
        np.isin(visits, spans.index[spans["min"] >= spans["min"][visit]])
        for visit in pauses.nlargest(MOST_BREAKS).index
    ]


def _moved(survey: Survey, areas: np.ndarray, is_newer: np.ndarray) -> np.ndarray:
    """The columns of APs that are strong on both sides, and in different areas."""
    groups = 2 * areas + is_newer
    sizes = np.bincount(groups, minlength=2 * (areas.max() + 1)).reshape(-1, 2)
    common = sizes.min(axis=1) >= FEWEST_SCANS
    if common.sum() < max(2, COMMON_SHARE * (sizes[:, 0] > 0).sum()):
        return np.empty(0, int)
    counts = survey.heard.totals(groups).tocoo()
    means = survey.heard.totals(groups, survey.heard.dbm - FLOOR_DBM)[counts.row, counts.col] / counts.data
    table = pd.DataFrame({"area": counts.row // 2, "side": counts.row % 2, "ap": counts.col, "db": means})[
        common[counts.row // 2]
    ]
    sides = table.set_index(["ap", "area", "side"])["db"].unstack().reindex(columns=[0, 1])
    sides[1] -= (sides[1] - sides[0]).median()  # another phone
    sides = sides.fillna(SILENT_DB)
    telling = sides[sides.max(axis="columns") >= TELLING_DB]
    by_ap, differences_db = telling.groupby("ap"), ((telling[1] - telling[0]) ** 2).groupby("ap").mean() ** 0.5
    suspects = (by_ap.max() >= TELLING_DB + 10).all(axis="columns") & (by_ap.size() >= min(3, common.sum()))
    suspects &= differences_db >= max(MOVED_DB, TIMES_USUAL * differences_db.quantile(0.25))
    with np.errstate(all="ignore"):
        return np.array([ap for ap in suspects.index[suspects] if sides.loc[ap].corr().iloc[0, 1] < SAME_PATTERN], int)
