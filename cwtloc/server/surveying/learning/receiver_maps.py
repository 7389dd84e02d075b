"""Fitting the receivers' radio maps. They follow from the survey and the receivers that work, so none is stored."""

import sqlite3
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cwtloc.locating.inference.locator import Locator
from cwtloc.locating.inference.model_file import read_model
from cwtloc.server.live.receivers.radio_maps import POSITIONS, SURVEY, UNHEARD_DBM, RadioMap
from cwtloc.server.storage import families, plans, rows
from cwtloc.server.storage.database import snapshot
from cwtloc.server.storage.receivers import Placement
from cwtloc.server.surveying.learning import stored_survey
from cwtloc.server.surveying.learning.coverage import coverage
from cwtloc.server.surveying.learning.jobs import fitted_model
from cwtloc.server.surveying.learning.simulated_map import simulated_survey
from cwtloc.server.surveying.terms import Terms
from cwtloc.survey.survey import Survey

ROOM_SHARE, FEWEST_SCANS = 0.25, 3  # in which a receiver is the loudest, for the survey to have been around it
USUAL_LEADS = 0.95  # of a room's scans; the rest may be noise
MOST_FINGERPRINTS = 400  # that each scan is compared with, for its gain


def fit(folder: Path, name: str, layout: dict[str, Placement], known: Collection[str]) -> list[dict[str, Any]]:
    """In the trainer's process: each map's fields, the best first. One whose digest is `known` is not fitted again."""

    def read(connection: sqlite3.Connection) -> tuple[dict[str, Survey | None], Terms]:
        family = families.get(connection, name)
        surveyed, terms = (
            stored_survey.in_use(connection, family, stored_survey.Source(receivers=layout))[0],
            Terms.read(family.terms),
        )
        simulated = simulated_survey(
            layout, {key: each for key, each in plans.of_family(connection, name).items() if each.lined_up}
        )
        return {
            SURVEY: surveyed,
            POSITIONS: None if simulated is None else stored_survey.in_terms(simulated, terms),
        }, terms

    surveys, terms = snapshot(folder / rows.SURVEY, read)
    found = []
    for method, survey in surveys.items():
        if survey is not None:
            covers = _covered(survey, layout) if method == SURVEY else dict.fromkeys(survey.access_points, np.inf)
            fields: dict[str, Any] = {"method": method, "digest": stored_survey.digest(survey), "covers": covers}
            if fields["digest"] not in known:
                locator, held_out = fitted_model(survey)
                fields |= {"locator": locator.content, "coverage": list(coverage(survey, held_out, terms))}
                fields |= {"columns": {key: column for column, key in enumerate(locator.access_points)}}
                fields |= {"fingerprints": _fingerprints(survey, locator.access_points)}
            found.append(fields)
    return found


def opened(fitted: Iterable[dict[str, Any]], earlier: Iterable[RadioMap]) -> list[RadioMap]:
    """In the server's process: the maps from what `fit` gave."""
    known, maps = {each.digest: each for each in earlier}, []
    for fields in fitted:
        if "locator" in fields:
            fields["locator"] = Locator(read_model(fields["locator"], "The receivers' model"))
        maps.append(RadioMap(**fields) if "locator" in fields else replace(known[fields["digest"]], **fields))
    return maps


def _covered(survey: Survey, layout: dict[str, Placement]) -> dict[str, float]:
    """A receiver in a room that is not recorded may be the loudest next door, but it leads by more in its own."""
    dbm = np.nan_to_num(survey.rssi, nan=UNHEARD_DBM)
    loudest = pd.Series(np.array(survey.access_points)[dbm.argmax(axis=1)])
    if not survey.has("room"):
        return dict.fromkeys(loudest.value_counts().loc[lambda scans: scans >= FEWEST_SCANS].index, np.inf)
    ranked = np.sort(np.pad(dbm, [(0, 0), (1, 0)], constant_values=UNHEARD_DBM))
    leads_db = pd.Series(ranked[:, -1] - ranked[:, -2]).groupby([survey.rooms(), loudest]).quantile(USUAL_LEADS)
    shares, rooms = loudest.groupby(survey.rooms()).value_counts(normalize=True), set(survey.labels["room"].str.lower())
    next_door = leads_db[shares.index[shares >= ROOM_SHARE]].groupby(level=1).max().to_dict()
    return next_door | {key: np.inf for key in layout if layout[key].room in rooms}


def _fingerprints(survey: Survey, receivers: Iterable[str]) -> np.ndarray:
    """(spots, receivers) mean dBm: in squares of a metre, or in a few parts of each room that has no positions."""
    metres = np.nan_to_num(survey.frame().to_metres(survey.coordinates())).round()
    part = np.where(np.isnan(survey.coordinates()[:, 0]), np.arange(len(survey)) // 10, -1)
    means = pd.DataFrame(survey.readings(list(receivers))).groupby([survey.rooms(), part, *metres.T]).mean()
    return means.fillna(UNHEARD_DBM).to_numpy()[:: 1 + len(means) // MOST_FINGERPRINTS]
