"""How often a parked device's room flips, and how long a real move takes to show, with and without the hold."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

import cwtloc
from cwtloc.datasets import public, simulated
from cwtloc.server.live.answers import Answer
from cwtloc.server.live.presence import Presence
from cwtloc.survey.survey import Survey
from experiments.benchmarks.measuring import Result

INTERVAL_S = 5  # a phone's usual pace
PARKED_SCANS, SPOTS = 360, 20


def _rooms(locator: cwtloc.Locator, scans: list[dict[str, float]]) -> pd.DataFrame:
    """After each scan: the tracked room, and the one that has held."""
    tracker, presence, rows = cwtloc.Tracker(locator), Presence(), []
    for number, scan in enumerate(scans):
        answer = Answer.of(tracker.update(scan, INTERVAL_S * number), locator)
        presence.see(answer, INTERVAL_S * number)
        rows.append({"tracked": answer.location, "held": presence.now and presence.now.location})
    return pd.DataFrame(rows)


def _results(name: str, locator: cwtloc.Locator, stays: list[tuple[str, list[dict[str, float]]]]) -> Iterator[Result]:
    """Each stay is a room and the scans of a device that stands in it. A move leads from one stay to the next."""
    hours = sum(len(scans) for _, scans in stays) * INTERVAL_S / 3600
    flips = pd.concat((rooms != rooms.shift())[1:] for rooms in (_rooms(locator, scans) for _, scans in stays)).sum()
    detail = f"{flips['tracked'] / hours:.1f} without the hold; {hours:.1f} hours"
    yield Result(f"flips of a parked device, {name}", flips["held"] / hours, "an hour", detail=detail)
    moves = [(before[-20:], room, after[:20]) for (left, before), (room, after) in pairwise(stays) if left != room]
    arrived = [_rooms(locator, before + after)[len(before) :] == room for before, room, after in moves]
    delays_s = pd.DataFrame(
        [INTERVAL_S * (1 + each.to_numpy().argmax(axis=0)) for each in arrived if each["held"].any()]
    )
    detail = f"{delays_s[0].median():.0f} s without the hold; {len(delays_s)} of {len(moves)} moves showed"
    yield Result(f"median delay of a move, {name}", delays_s[1].median(), "s", detail=detail)


def _scans(survey: Survey, rssi: np.ndarray) -> list[dict[str, float]]:
    return [pd.Series(row, survey.access_points).dropna().to_dict() for row in rssi]


def run(folder: Path) -> Iterator[Result]:
    site, survey, rng = simulated.Site(), simulated.simulate("rooms"), np.random.default_rng(0)
    stays = []
    for number in range(SPOTS):  # anywhere in an office, also beside its walls
        room = number % simulated.ROOMS
        spot = np.array([(room + rng.uniform(0.05, 0.95)) * simulated.ROOM_WIDTH_M, rng.uniform(3, 7)])
        stays.append((f"R{room + 1}", _scans(survey, site.scan(np.tile(spot, (PARKED_SCANS, 1)), rng))))
    yield from _results("simulated", cwtloc.fit(survey, quick=True, show=len), stays)

    survey = public.uci()  # a phone in four real rooms, with no times: the first fifth of each room is the survey
    is_early = (survey.labels.groupby("room").cumcount() < 100).to_numpy()
    later = survey.take(~is_early)
    parts = later.labels.groupby([later.labels.groupby("room").cumcount() // 100, "room"]).indices
    stays = [(str(later.labels["room"].iloc[rows[0]]), _scans(later, later.rssi[rows])) for rows in parts.values()]
    yield from _results("uci", cwtloc.fit(survey.take(is_early), quick=True, show=len), stays)
