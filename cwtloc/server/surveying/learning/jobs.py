"""Making one candidate model. This runs in the trainer's process, and writes nothing but the model's file."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from cwtloc import api
from cwtloc.errors import UserError
from cwtloc.locating.evaluation.predictions import prediction_table
from cwtloc.locating.inference.locator import Locator
from cwtloc.locating.upkeep.batch import FEWEST_SCANS
from cwtloc.locating.upkeep.recent import keep_up
from cwtloc.server.storage import history, models, scans
from cwtloc.server.storage.database import snapshot
from cwtloc.server.storage.models import BROUGHT, OWNER, SCANNER, UPKEEP, ModelRow
from cwtloc.server.storage.rows import HARMLESS, HISTORY, MODELS, SURVEY, UNJUDGED, compact
from cwtloc.server.surveying.learning import judging, stored_survey
from cwtloc.server.surveying.learning.coverage import coverage
from cwtloc.server.surveying.learning.model_files import save, summary
from cwtloc.server.surveying.terms import Terms, spellings_of
from cwtloc.survey.survey import Survey
from cwtloc.survey.tasks import choose_task, labelled_for
from cwtloc.text import counted

RECENT_MS = 24 * 3_600_000


@dataclass(frozen=True)
class Job:
    """`upkeep` is the one whose readings the survey has, and `after_ms` where the samples for the next begin."""

    folder: Path
    family: str
    cause: str
    terms: Terms
    bluetooth: bool
    serving: ModelRow | None
    upkeep: int | None
    after_ms: int = 0


@dataclass(frozen=True)
class Result:
    """Without a `model`, there was nothing to make.

    Attributes:
        is_harmful: The scans that it adds cost accuracy.
        is_known_harm: They only continue stretches that are held back already.
        lines: What upkeep found.
        readings, until_ms: What it changed, packed; and the time of the last sample that it used.
    """

    model: ModelRow | None = None
    is_harmful: bool = False
    is_known_harm: bool = False
    lines: list[str] = field(default_factory=list)
    readings: bytes | None = None
    until_ms: int = 0


def warm_up() -> None:
    """Import and load all that a fit needs, before anyone waits for one."""
    rssi = np.array([[-40, -80], [-80, -40]], np.float32)
    api.fit(Survey(rssi, "ab", pd.DataFrame({"room": ["a", "b"]})), quick=True)


def run(job: Job) -> Result:
    serving = Locator.load(job.folder / MODELS / job.serving.file) if job.serving else None
    if job.cause == UPKEEP and serving and job.serving:
        return _noticed(job, serving) if job.serving.cause == BROUGHT else _kept_up(job, serving)
    return Result() if (survey := _survey(job)) is None else _candidate(job, survey, survey, serving)


def _survey(job: Job) -> Survey | None:
    """None without two places to tell apart."""
    survey = snapshot(
        job.folder / SURVEY, stored_survey.labelled_survey, job.family, job.terms, job.upkeep, job.bluetooth
    )
    if len(survey):
        trust, stretch = survey.labels["trust"], survey.labels["stretch"]
        is_judged = (job.cause == SCANNER) & (trust == UNJUDGED).groupby(stretch).transform("any")
        survey = survey.take(((trust >= HARMLESS) | is_judged).to_numpy())
    return survey if len(survey) and survey.spots().max() > 0 else None


def _recent(job: Job, after_ms: int, bluetooth: bool) -> tuple[Survey | None, int]:
    """The latest samples, if they are enough, and the time of the last."""
    samples = snapshot(job.folder / HISTORY, history.recent_samples, job.family, after_ms, RECENT_MS)
    if len(samples) < FEWEST_SCANS:
        return None, 0
    excluded = snapshot(job.folder / SURVEY, scans.excluded, job.family)
    return stored_survey.sampled_survey(samples, excluded, bluetooth), max(each.time_ms for each in samples)


def _noticed(job: Job, serving: Locator) -> Result:
    """Without the model's survey, what has gone can only be told."""
    if (recent := _recent(job, 0, serving.metadata.bluetooth)[0]) is None:
        return Result()
    located = serving.locate_all(recent := _spelled_for(serving, recent))
    return Result(lines=list(located.changes(recent)) if located.gone else [])


def _kept_up(job: Job, serving: Locator) -> Result:
    if (survey := _survey(job)) is None:
        return Result()
    surveyed_s = survey.labels["time"].where(lambda each: each < time.time(), 0).max() if survey.has("time") else 0
    recent, until_ms = _recent(job, int(max(job.after_ms, 1000 * surveyed_s)), job.bluetooth)
    if recent is None:
        return Result()
    survey = labelled_for(survey, task := choose_task(survey, prefer=("position", "room")))
    kept, (changes,) = keep_up(survey, task, [recent])
    lines = [line.strip() for line in changes.lines()]
    if not (changes.gone or changes.learnt or changes.moved):
        return Result(lines=lines if changes.waiting else [])
    changed = stored_survey.changed_readings(
        survey, kept, snapshot(job.folder / SURVEY, models.upkeep_readings, job.upkeep)
    )
    return replace(
        _candidate(job, survey, kept, serving), lines=lines, readings=models.packed(changed), until_ms=until_ms
    )


def _candidate(job: Job, before: Survey, survey: Survey, serving: Locator | None) -> Result:
    # Only the trainer's process needs these, and onnx is slow to import.
    from cwtloc.locating.fitting.export import model_file_of
    from cwtloc.locating.fitting.procedure import Procedure

    fitted = Procedure.plain(quick=False).run(survey)
    locator = Locator(model_file_of(fitted))
    losses, harm = list[str](), list[str]()
    if serving and job.serving and (job.cause != OWNER or job.serving.cause == BROUGHT):
        losses += judging.lost_places(serving, locator)
        if job.serving.cause == BROUGHT and len(survey) < serving.metadata.scans:
            losses.append(f"learnt from {counted(len(survey), 'scan')}, against {serving.metadata.scans:,}")
        if job.cause != OWNER and not losses:
            harm += _lost_accuracy(before, survey, serving if job.serving.cause == BROUGHT else None)
    held_out = fitted.held_out.predictions if fitted.held_out else None
    model = ModelRow(
        0,
        job.family,
        save(job.folder / MODELS, locator),
        0,
        job.cause,
        waiting=f"It {'; it '.join(losses + harm)}." if losses or harm else None,
        last_scan=int(survey.labels["id"].max()) if job.cause == SCANNER else 0,
        upkeep=job.upkeep,
        summary=summary(locator),
        coverage=compact([each.model_dump() for each in coverage(survey, held_out, job.terms)]),
    )
    trusts = survey.labels.groupby("stretch")["trust"].min()
    return Result(model, is_harmful=bool(harm), is_known_harm=bool(harm) and UNJUDGED not in set(trusts))


def _lost_accuracy(before: Survey, after: Survey, brought: Locator | None) -> Iterator[str]:
    """Both surveys have the same rows."""
    settled = judging.settled_scans(before) | (brought is not None)
    if not (tested := judging.tested_scans(before, settled)).any():
        return
    with suppress(UserError):  # too few places are settled to tell any apart
        old = brought or api.fit(before.take(settled & ~tested), quick=True)
        new = api.fit(after.take(~tested), quick=True)
        tables = _predictions(old, before.take(tested)), _predictions(new, after.take(tested))
        yield from judging.lost_accuracy(*tables, has_new_room=len(new.rooms) > len(old.rooms))


def _spelled_for(locator: Locator, survey: Survey) -> Survey:
    spellings = spellings_of(locator)
    return replace(survey, access_points=tuple(spellings.get(name, name) for name in survey.access_points))


def _predictions(locator: Locator, survey: Survey) -> pd.DataFrame:
    return prediction_table(survey, locator.locate_all(_spelled_for(locator, survey)).guesses, locator.places)
