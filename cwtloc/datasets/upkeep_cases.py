"""The library, surveyed in its first month and met again later: the data of `study=upkeep`.

Besides `train` and the test scans, a case has the parts `recent`, without labels and in numbered batches, and `again`,
a new survey. Renamed APs, the board, the commute and the hotspot are simulated on the real scans.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from cwtloc.checks import checked
from cwtloc.datasets import public
from cwtloc.datasets.hard_cases import library_training, where, with_rssi
from cwtloc.survey.survey import Survey, merge

SCANS_A_MONTH = 500
RENAMED_SHARE = 0.2


def _month(month: int, count: int = SCANS_A_MONTH) -> Survey:
    survey = public.library(month)
    return survey.take(np.sort(np.random.default_rng(month).permutation(len(survey))[:count]))


def _renamed(survey: Survey, month: int) -> Survey:
    """Every second month, a fifth of the APs get new names."""
    draws = np.random.default_rng(0).random((12, len(survey.access_points)))[: month // 2] < RENAMED_SHARE
    return replace(
        survey,
        access_points=tuple(
            f"{name}.{count}" for name, count in zip(survey.access_points, draws.sum(axis=0), strict=True)
        ),
    )


def _desk(month: int) -> Survey:
    """Nineteen scans in twenty lie within 2 m of one spot. It takes half a year to have so many."""
    scans = merge([where(public.library(earlier), "floor == '3'") for earlier in range(max(2, month - 5), month + 1)])
    at_desk = scans.take(np.hypot(*(scans.coordinates() - [5, 18]).T) < 2)
    return merge([at_desk, _month(month, len(at_desk) // 19)])


def _board(month: int) -> Survey:
    """The data name no bands, so the board hears a fixed half of the APs."""
    scans = _month(month)
    return with_rssi(scans, np.where(np.random.default_rng(0).random(scans.heard.width) < 0.5, np.nan, scans.rssi))


def _commute(month: int) -> Survey:
    """Nine scans in ten hear strangers' APs along one route, and the first and last hear the library faintly."""
    scans, rng = _month(month), np.random.default_rng(0)
    along = rng.uniform(0, 100, 450)
    street = rng.normal(-60 - 8 * np.abs(along[:, None] - np.linspace(0, 100, 300)), 4).round()
    faint = scans.rssi[:450] - 15 - 8 * along[:, None].round()
    rssi = np.column_stack([faint, street])
    names = [*scans.access_points, *(f"street {number}" for number in range(300))]
    return merge([Survey(np.where(rssi > -95, rssi, np.nan), names), scans.take(slice(450, None))])


def _hotspot(month: int) -> Survey:
    """One is carried along, and another is on for a fifth of the time."""
    scans, rng = _month(month), np.random.default_rng(0)
    extra = rng.normal([-40, -50], 4, (len(scans), 2)).round()
    extra[len(scans) // 5 :, 1] = np.nan
    return Survey(np.column_stack([scans.rssi, extra]), [*scans.access_points, "hotspot 1", "hotspot 2"], scans.labels)


LOPSIDED: dict[str, Callable[[int], Survey]] = {
    "desk": _desk,
    "board": _board,
    "commute": _commute,
    "hotspot": _hotspot,
}
TITLES = {
    "real": "its real changes",
    "renamed": "a fifth of its APs renamed every two months (simulated)",
    "desk": "recent scans nearly all from one desk",
    "board": "recent scans from a one-band board (simulated)",
    "commute": "recent scans from a commute (simulated)",
    "hotspot": "recent scans beside hotspots (simulated)",
}


@lru_cache(maxsize=1)
@checked
def upkeep_case(
    case: Literal["real", "renamed", "desk", "board", "commute", "hotspot"], month: Annotated[int, Field(ge=3)] = 25
) -> Survey:
    """Scored on the test scans of `month`. The lopsided cases have only the month before as their recent scans."""

    def heard_in(survey: Survey, when: int) -> Survey:
        return _renamed(survey, when) if case == "renamed" else survey

    # The renaming stops the month before, so that no way of keeping up is scored on names that it could not know.
    test = heard_in(where(public.library(month), "part == 'test'"), month - 1)
    labelled = {
        "test": test,
        "train": heard_in(library_training(1), 1),
        "again": heard_in(library_training(month - 1), month - 1),
    }
    parts = [replace(each, labels=each.labels.assign(part=name)) for name, each in labelled.items()]
    for when in [month - 1] if case in LOPSIDED else range(2, month):
        scans = heard_in(LOPSIDED.get(case, _month)(when), when)
        parts.append(replace(scans, labels=pd.DataFrame({"part": "recent", "batch": when}, range(len(scans)))))
    return replace(merge(parts), name=f"library, month {month}, {TITLES[case]}")
