"""What a survey lacks: thin rooms, look-alike rooms, duplicates and APs that come and go."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from cwtloc.survey.survey import Survey, group_numbers

ENOUGH_SCANS, ENOUGH_VISITS = 20, 2
ALIKE_RATIO = 0.75  # of the distance between two rooms to the scatter within them
STRONG_DBM = -70
SCANS_PER_STRETCH = 5


@dataclass(frozen=True)
class RoomCount:
    name: str
    scans: int
    distinct_scans: int
    visits: int
    devices: int

    @property
    def need(self) -> str:
        """What to collect here, or nothing."""
        return room_need(self.distinct_scans, self.visits)


def room_need(scans: int, visits: int) -> str:
    needs = [f"{ENOUGH_SCANS - scans} more scans"] * (scans < ENOUGH_SCANS)
    return " and ".join(needs + ["a visit on another day"] * (visits < ENOUGH_VISITS))


def area_names(survey: Survey) -> pd.Series:
    """(scans,) each scan's room, with its floor where names repeat; its floor if there are no rooms."""
    levels = [name for name in ("building", "floor") if survey.has(name)]
    level = pd.Series("", index=survey.labels.index, dtype="str")
    for name in levels:
        level = (level + f", {name} " + survey.labels[name].fillna("?")).str.removeprefix(", ")
    if not survey.has("room"):
        return level if levels else survey.labels.reindex(columns=["point"])["point"]
    rooms = survey.labels["room"]
    repeated = pd.Series(survey.groups(*levels)).groupby(rooms).transform("nunique") > 1
    return rooms.where(~repeated, rooms + " (" + level + ")")


def room_counts(survey: Survey) -> list[RoomCount]:
    table = pd.DataFrame(
        {"scan": survey.scan_identities(), "visit": survey.visits(), "device": survey.groups("device")}
    )
    return [
        RoomCount(str(name), len(rows), *(int(count) for count in rows.nunique()))
        for name, rows in table.groupby(area_names(survey))
    ]


def duplicates(survey: Survey) -> tuple[int, int]:
    """How many non-empty scans repeat an earlier one, and how many of those name another place."""
    table = pd.DataFrame({"scan": survey.scan_identities(), "spot": survey.spots()})[~np.isnan(survey.rssi).all(axis=1)]
    repeats = table["scan"].duplicated()
    return int(repeats.sum()), int((repeats & ~table.duplicated()).sum())


def alike_rooms(survey: Survey) -> list[tuple[str, str]]:
    """Pairs whose mean scans are closer together than their own scans scatter, closest first."""
    if not survey.has("room"):
        return []
    names, means, scatters = [], [], []
    for name, rows in survey.labels.groupby(area_names(survey)).indices.items():
        levels = np.nan_to_num(survey.rssi[rows] + 105).clip(min=0) ** 2
        names.append(str(name))
        means.append(levels.mean(axis=0))
        scatters.append(np.sqrt(levels.var(axis=0).sum()))
    ratios = cdist(means, means) / (np.add.outer(scatters, scatters) / 2 + 1e-9)
    pairs = np.argwhere(np.triu(ratios < ALIKE_RATIO, k=1))
    return [(names[first], names[second]) for first, second in sorted(pairs.tolist(), key=lambda pair: ratios[*pair])]


def wandering_access_points(survey: Survey) -> list[str]:
    """APs that are strong at a place for a while and absent there at other times, or strong everywhere.

    A fixed AP that is strong somewhere is heard there every time.
    """
    visits, order = survey.visits(), survey.time_order()
    places = survey.rooms() if survey.has("room") else survey.spots()
    position = np.empty(len(survey), np.int64)
    position[order] = pd.Series(order).groupby([places[order], visits[order]]).cumcount()
    stretches = group_numbers(pd.DataFrame({"a": places, "b": visits, "c": position // SCANS_PER_STRETCH}), "abc")
    sizes = np.bincount(stretches)
    place_of = np.zeros(len(sizes), np.int64)
    place_of[stretches] = places
    full = sizes >= 3
    wandering = []
    for name, readings in zip(survey.access_points, survey.rssi.T, strict=True):
        heard = np.flatnonzero(~np.isnan(readings))
        heard_in = np.bincount(stretches[heard], minlength=len(sizes))
        strong_in = np.bincount(stretches[heard[readings[heard] >= STRONG_DBM]], minlength=len(sizes))
        strong_at = np.unique(place_of[full & (strong_in > sizes / 2)])
        there = full & np.isin(place_of, strong_at)
        comes_and_goes = there.any() and (heard_in[there] == 0).mean() >= 0.25
        carried = len(strong_at) >= max(5, 0.9 * (places.max() + 1)) and np.percentile(readings[heard], 10) > -50
        if comes_and_goes or carried:
            wandering.append(name)
    return wandering
