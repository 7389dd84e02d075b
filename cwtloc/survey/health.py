"""What a survey lacks: thin rooms, look-alike rooms, duplicates and APs that come and go."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from cwtloc.survey.places import area_names
from cwtloc.survey.scan import ENOUGH_SCANS
from cwtloc.survey.survey import Survey, group_numbers
from cwtloc.text import counted

ENOUGH_DAYS = 2
NIGHT_S = 6 * 3600  # a pause this long makes another day
ALIKE_RATIO = 0.75  # of the distance between two rooms to the scatter within them
STRONG_DBM = -60  # a fixed AP this strong is next to never missed
SCANS_PER_BLOCK = 5


@dataclass(frozen=True)
class RoomCount:
    name: str
    scans: int
    distinct_scans: int
    visits: int
    devices: int
    days: int

    @property
    def need(self) -> str:
        """What to collect here, or nothing."""
        return room_need(self.scans, self.distinct_scans, self.days)


def room_need(scans: int, distinct_scans: int, days: int) -> str:
    repeats = f" (it has only {distinct_scans:,} different)" * (distinct_scans < scans)
    needs = [counted(ENOUGH_SCANS - distinct_scans, "more scan") + repeats] * (distinct_scans < ENOUGH_SCANS)
    return " and ".join(needs + ["a visit on another day"] * (days < ENOUGH_DAYS))


def count_days(spans_s: Iterable[tuple[float, float]]) -> int:
    """From when each visit began and ended. A second phone on the same afternoon is no second day."""
    days, until_s = 0, -np.inf
    for start_s, end_s in sorted(spans_s):
        days, until_s = days + (start_s - until_s > NIGHT_S), max(until_s, end_s)
    return int(days)


def room_counts(survey: Survey) -> list[RoomCount]:
    table = pd.DataFrame(
        {"scan": survey.scan_identities(), "visit": survey.visits(), "device": survey.groups("device")}
    )

    def days(rows: pd.DataFrame) -> int:
        if not survey.has_clock() or survey.labels["time"][rows.index].isna().any():
            return rows["visit"].nunique()
        return count_days(
            survey.labels["time"][rows.index].groupby(rows["visit"]).agg(["min", "max"]).itertuples(False)
        )

    return [
        RoomCount(str(name), len(rows), *(int(count) for count in (*rows.nunique(), days(rows))))
        for name, rows in table.groupby(area_names(survey.labels))
    ]


def duplicates(survey: Survey) -> tuple[int, int]:
    """How many non-empty scans repeat an earlier one, and how many of those name another place."""
    table = pd.DataFrame({"scan": survey.scan_identities(), "spot": survey.spots()})[survey.heard.counts() > 0]
    repeats = table["scan"].duplicated()
    return int(repeats.sum()), int((repeats & ~table.duplicated()).sum())


def alike_rooms(survey: Survey) -> list[tuple[str, str]]:
    """Pairs whose mean scans are closer together than their own scans scatter, closest first."""
    if not survey.has("room"):
        return []
    rooms, names = pd.factorize(area_names(survey.labels), sort=True)
    used = (rooms >= 0) & (survey.heard.counts() > 0)
    if not used.any():
        return []
    present, rooms = np.unique(rooms[used], return_inverse=True)
    heard, names = survey.heard.take(used), names[present]
    sizes = np.bincount(rooms)
    strengths = (heard.dbm.astype(float) + 105).clip(min=0) ** 2
    sums = heard.totals(rooms, strengths)
    products = (sums @ sums.T).toarray() / np.outer(sizes, sizes)  # of the rooms' mean scans
    squares = products.diagonal()
    scatters = np.sqrt((heard.totals(rooms, strengths**2).sum(axis=1) / sizes - squares).clip(min=0))
    distances = np.sqrt((np.add.outer(squares, squares) - 2 * products).clip(min=0))
    ratios = distances / (np.add.outer(scatters, scatters) / 2 + 1e-9)
    pairs = np.argwhere(np.triu(ratios < ALIKE_RATIO, k=1))
    return [(names[first], names[second]) for first, second in pairs[np.argsort(ratios[*pairs.T], kind="stable")]]


def wandering_access_points(survey: Survey) -> list[str]:
    """APs that are strong at a place for a while and absent there at other times, or strong everywhere.

    A fixed AP that is strong somewhere is heard there every time, by the same device. Another may lack its band.
    """
    visits, order = survey.visits(), survey.time_order()
    places = group_numbers(survey.labels.assign(spot=survey.spots()), ["spot", "device"])
    position = np.empty(len(survey), np.int64)
    position[order] = pd.Series(order).groupby([places[order], visits[order]]).cumcount()
    blocks = group_numbers(pd.DataFrame({"a": places, "b": visits, "c": position // SCANS_PER_BLOCK}), "abc")
    sizes = np.bincount(blocks)
    place_of = np.zeros(len(sizes), np.int64)
    place_of[blocks] = places
    full, heard = sizes >= 3, survey.heard

    def by_place(marked: np.ndarray, least: np.ndarray) -> csr_array:
        """(places, access_points) how many full blocks have more than their `least` marked readings."""
        counts = heard.totals(blocks, marked.astype(np.int32)).tocoo()
        kept = full[counts.row] & (counts.data > least[counts.row])
        cells = place_of[counts.row[kept]], counts.col[kept]
        return csr_array((np.ones(kept.sum(), np.int32), cells), shape=(places.max() + 1, heard.width))

    strong_at = (by_place(heard.dbm >= STRONG_DBM, sizes / 2) > 0).astype(np.int32)
    blocks_there = np.bincount(place_of[full], minlength=places.max() + 1) @ strong_at
    heard_there = (by_place(np.ones(len(heard.dbm), bool), np.zeros(len(sizes))) * strong_at).sum(axis=0)
    wandering = (blocks_there > 0) & (blocks_there - heard_there >= 0.25 * blocks_there)
    for column in np.flatnonzero(strong_at.sum(axis=0) >= max(5, 0.9 * (places.max() + 1))):
        wandering[column] |= np.percentile(heard.dbm[heard.columns == column], 10) > -50  # carried along
    return sorted(survey.access_points[column] for column in np.flatnonzero(wandering))
