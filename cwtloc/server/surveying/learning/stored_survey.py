"""A family's stored scans as a Survey."""

import json
import math
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cwtloc.readers.options import ReadOptions
from cwtloc.readers.plan import Plan
from cwtloc.readers.rows import ReadingRows, SurveyFile
from cwtloc.server.storage import models, scans
from cwtloc.server.storage.families import FamilyRow
from cwtloc.server.storage.history import Sample
from cwtloc.server.storage.rows import HELD, KEPT, RECEIVERS
from cwtloc.server.surveying.judging import held_recordings
from cwtloc.server.surveying.terms import Terms
from cwtloc.survey.scan import Scan
from cwtloc.survey.survey import Survey

Held = dict[int, dict[str, str]]  # by recording, the room that it sounds like
Entry = tuple[Mapping[str, float], Mapping[str, float], dict[str, Any]]  # readings, their ages, and labels


class Source(NamedTuple):
    """Which radio map's scans: the devices' own, or else what some receivers heard."""

    bluetooth: bool = False
    receivers: Collection[str] | None = None

    def readings(self, stored: str) -> dict[str, float]:
        received = (sensors := json.loads(stored)).get(RECEIVERS, {})
        if self.receivers is None:
            return {} if received else Scan("", "", 0, sensors).readings(self.bluetooth)
        return {receiver: dbm for receiver, dbm in received.items() if receiver in self.receivers}


def _survey(entries: Iterable[Entry], name: str, excluded: Collection[str], bluetooth: bool) -> Survey:
    ages_s: list[float] = []

    def scans() -> Iterator[tuple[Iterable[tuple[str, float]], dict[str, Any]]]:
        for heard, ages, labels in entries:
            kept = {name: dbm for name, dbm in heard.items() if name not in excluded} if excluded else heard
            ages_s.extend([ages.get(name, math.nan) for name in kept] if ages else [math.nan] * len(kept))
            yield kept.items(), labels

    rows = ReadingRows.of_scans(scans(), name)
    rows = replace(rows, ages_s=np.array(ages_s, np.float32), metres_per_unit=1.0)
    return replace(SurveyFile.of(rows, name, Plan("stored scans"), ReadOptions(), []).survey, bluetooth=bluetooth)


def _labelled_survey(
    connection: sqlite3.Connection, family: FamilyRow, source: Source, without: Collection[int] = ()
) -> Survey:
    """As it sounds after upkeep, in the family's terms, and without some recordings.

    It has the labels `id`, `recording`, `heard` and `is_kept` too.
    """
    kept_up, excluded = models.upkeep_readings(connection, family.upkeep), set(scans.excluded(connection, family.name))
    terms = Terms.read(family.terms)

    def entries() -> Iterator[Entry]:
        first: dict[int, sqlite3.Row] = {}
        for row in scans.page(connection, family.name):
            if row["verdict"] == HELD or row["recording"] in without or not (heard := source.readings(row["sensors"])):
                continue
            earlier = first.get(row["device"])
            if not earlier or earlier["heard"] != row["heard"]:
                first[row["device"]] = row
            elif any(earlier[name] != row[name] for name in scans.PLACE_FIELDS):
                continue  # a throttled scanner sent the last room's scan under the next room's name
            labels = {name: row[name] for name in ("id", "recording", *scans.PLACE_FIELDS)}
            labels |= {"heard": str(row["heard"]), "is_kept": row["verdict"] == KEPT}
            labels |= {"device": str(row["device"]), "time": row["time_ms"] / 1000 or None}
            labels["room"] = terms.rooms.get(row["room"], row["room"])
            if changed := kept_up.get(row["id"]):
                heard = {name: dbm for name, dbm in {**heard, **changed}.items() if dbm is not None}
            # Receivers' scans are labelled for when they were heard, so the model must not take their lag as usual.
            yield heard, json.loads(row["ages"] or "{}") if source.receivers is None else {}, labels

    survey = in_terms(_survey(entries(), "the survey", excluded, source.bluetooth), terms)
    return survey.take(survey.heard.counts() > 0)


def in_terms(survey: Survey, terms: Terms) -> Survey:
    """From metres on the plan."""
    if not survey.has("x"):
        return survey
    x, y = terms.from_metres(survey.coordinates()).T
    unit = None if terms.degrees else terms.metres_per_unit[0]
    return replace(survey, labels=survey.labels.assign(x=x, y=y), degrees=terms.degrees, metres_per_unit=unit)


def in_use(connection: sqlite3.Connection, family: FamilyRow, source: Source) -> tuple[Survey | None, Held]:
    """The scans that are not held, if they have two places to tell apart; and the recordings that are."""
    survey = _labelled_survey(connection, family, source)
    held = held_recordings(survey) if len(survey) else {}
    names = survey.labels.reindex(columns=["room", "floor", "building"]).astype(object).fillna("")
    rooms = {recording: dict(names.iloc[scan]) for recording, scan in held.items()}
    survey = _labelled_survey(connection, family, source, without=held) if held else survey
    return survey if len(survey) and survey.spots().any() else None, rooms


def digest(survey: Survey) -> str:
    """Equal for surveys that give the same model."""
    return replace(survey, labels=survey.labels.drop(columns="is_kept", errors="ignore")).digest()


def sampled_survey(samples: list[Sample], excluded: Collection[str], bluetooth: bool) -> Survey:
    """Devices are only numbered, since what upkeep says of them outlives their history."""
    numbers = pd.factorize(np.array([sample.device for sample in samples]))[0] + 1
    entries: Iterator[Entry] = (
        (Source(bluetooth).readings(sample.sensors), {}, {"device": f"device {number}"})
        for sample, number in zip(samples, numbers, strict=True)
    )
    return _survey(entries, "Recent scans", excluded, bluetooth)


def changed_readings(before: Survey, after: Survey, earlier: models.Changed) -> models.Changed:
    """Only the differences, so that an AP which is left out today can come back."""
    changed, now = dict(earlier), _readings_by_scan(after)
    for scan, was in _readings_by_scan(before).items():
        names = {name for name, _ in was.items() ^ now[scan].items()}
        changed[scan] = changed.get(scan, {}) | {name: now[scan].get(name) for name in names}
    return {scan: readings for scan, readings in changed.items() if readings}


def _readings_by_scan(survey: Survey) -> dict[int, dict[str, float]]:
    heard, names = survey.heard, np.array(survey.access_points, object)
    return {
        int(scan): dict(zip(names[heard.columns[start:end]], heard.dbm[start:end].tolist(), strict=True))
        for scan, start, end in zip(survey.labels["id"], heard.starts, heard.starts[1:], strict=False)
    }
