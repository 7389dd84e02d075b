"""Refitting and upkeep. These run in the trainer's process, and write nothing but a model's file."""

import sqlite3
import time
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from cwtloc import api
from cwtloc.locating.inference.locator import Locator
from cwtloc.locating.upkeep.batch import FEWEST_SCANS
from cwtloc.locating.upkeep.recent import keep_up
from cwtloc.server.storage import edits, families, history, models, receivers, scans
from cwtloc.server.storage.database import snapshot
from cwtloc.server.storage.families import FamilyRow
from cwtloc.server.storage.models import ModelRow
from cwtloc.server.storage.rows import HISTORY, MODELS, SURVEY, compact
from cwtloc.server.surveying.learning import model_files, stored_survey
from cwtloc.server.surveying.learning.coverage import coverage
from cwtloc.server.surveying.learning.shortfalls import shortfalls
from cwtloc.server.surveying.learning.stored_survey import Held, Source
from cwtloc.server.surveying.terms import Terms, spellings_of
from cwtloc.survey.survey import Survey
from cwtloc.survey.tasks import choose_task, labelled_for

RECENT_MS = 24 * 3_600_000  # a day has every room that is in use


@dataclass(frozen=True)
class Stored:
    """A family at one moment. `survey` has its scans in use, and is None without two places to tell apart.

    Attributes:
        model: The row of that survey's model, as far as it is known before the fit.
    """

    family: FamilyRow
    survey: Survey | None
    held: Held
    model: ModelRow


@dataclass(frozen=True)
class Refit:
    """The model of the scans in use, and the recordings that are held."""

    held: Held
    model: ModelRow | None


@dataclass(frozen=True)
class Upkeep:
    """What recent scans show, in `lines`. With `readings`, it proposes a change to the survey at that revision."""

    lines: list[str] = field(default_factory=list)
    readings: models.Changed = field(default_factory=dict)
    shortfalls: str | None = None
    revision: int = 0
    until_ms: int = 0


def warm_up() -> None:
    """Import and load all that a fit needs, before anyone waits for one."""
    rssi = np.array([[-40, -80], [-80, -40]], np.float32)
    api.fit(Survey(rssi, "ab", pd.DataFrame({"room": ["a", "b"]})), quick=True)


def _stored(connection: sqlite3.Connection, name: str, bluetooth: bool) -> Stored:
    family = families.get(connection, name)
    survey, rooms = stored_survey.in_use(connection, family, Source(bluetooth))
    if placed := receivers.of_family(connection, name):
        rooms |= stored_survey.in_use(connection, family, Source(receivers=placed))[1]
    last_scan, last_edit = scans.last(connection), edits.last(connection, name)
    model = ModelRow(0, name, "", time.time(), upkeep=family.upkeep, last_scan=last_scan, last_edit=last_edit)
    if survey is None:
        return Stored(family, None, rooms, model)
    model = model._replace(digest=stored_survey.digest(survey))
    same = next((each for each in models.of_family(connection, name).values() if each.digest == model.digest), None)
    return Stored(family, survey, rooms, same._replace(last_scan=last_scan, last_edit=last_edit) if same else model)


def refit(folder: Path, name: str, bluetooth: bool) -> Refit:
    """A survey that has had a model before gets the same one."""
    stored = snapshot(folder / SURVEY, _stored, name, bluetooth)
    model = stored.model
    if stored.survey is not None and not (model.file and model_files.load(folder / MODELS / model.file)):
        locator, held_out = fitted_model(stored.survey)
        errors = compact(list(coverage(stored.survey, held_out, Terms.read(stored.family.terms))))
        file = model_files.save(folder / MODELS, locator)
        model = model._replace(file=file, summary=model_files.summary(locator), coverage=errors)
    return Refit(stored.held, model if model.file else None)


def fitted_model(survey: Survey) -> tuple[Locator, pd.DataFrame | None]:
    """What `cwtloc fit` makes, with its answers for the held-out scans."""
    # Only the trainer's process needs these, and onnx is slow to import.
    from cwtloc.locating.fitting.export import model_file_of
    from cwtloc.locating.fitting.procedure import Procedure

    fitted = Procedure.plain(quick=False).run(survey)
    return Locator(model_file_of(fitted)), fitted.held_out.predictions if fitted.held_out else None


def _recent(folder: Path, name: str, after_ms: int, bluetooth: bool) -> tuple[Survey | None, int]:
    """The latest samples, if they are enough, and the time of the last."""
    samples = snapshot(folder / HISTORY, history.recent_samples, name, after_ms, RECENT_MS)
    if len(samples) < FEWEST_SCANS:
        return None, 0
    excluded = snapshot(folder / SURVEY, scans.excluded, name)
    return stored_survey.sampled_survey(samples, excluded, bluetooth), max(each.time_ms for each in samples)


def notice_losses(folder: Path, name: str, file: str) -> Upkeep:
    """For a chosen model. Without its survey, what has gone can only be told."""
    serving = Locator.load(folder / MODELS / file)
    if (recent := _recent(folder, name, 0, serving.metadata.bluetooth)[0]) is None:
        return Upkeep()
    spellings = spellings_of(serving)
    recent = replace(recent, access_points=tuple(spellings.get(each, each) for each in recent.access_points))
    located = serving.locate_all(recent)
    return Upkeep(list(located.changes(recent)) if located.gone else [])


def propose_upkeep(folder: Path, name: str, file: str, bluetooth: bool) -> Upkeep:
    stored = snapshot(folder / SURVEY, _stored, name, bluetooth)
    if (survey := stored.survey) is None:
        return Upkeep()
    surveyed_s = survey.labels["time"].where(lambda each: each < time.time(), 0).max() if survey.has("time") else 0
    recent, until_ms = _recent(folder, name, int(max(stored.family.upkeep_ms, 1000 * surveyed_s)), bluetooth)
    if recent is None:
        return Upkeep()
    survey = labelled_for(survey, task := choose_task(survey, prefer=("position", "room")))
    kept, (changes,) = keep_up(survey, task, [recent])
    lines = [line.strip() for line in changes.lines()]
    if not (changes.gone or changes.learnt or changes.moved):
        return Upkeep(lines if changes.waiting else [])
    earlier = snapshot(folder / SURVEY, models.upkeep_readings, stored.family.upkeep)
    losses = shortfalls(Locator.load(folder / MODELS / file), fitted_model(kept)[0])
    return Upkeep(
        lines, stored_survey.changed_readings(survey, kept, earlier), losses, stored.family.revision, until_ms
    )
