"""Several files as one survey, in one unit."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from cwtloc.errors import UserError
from cwtloc.readers import limits
from cwtloc.readers.options import ReadOptions, column_option
from cwtloc.readers.rows import SurveyFile
from cwtloc.survey.readings import Readings
from cwtloc.survey.spelling import respelled
from cwtloc.survey.survey import TEXT_LABELS, Survey, merge
from cwtloc.survey.units import DEGREES, WIDEST_SITE_DEGREES, in_unit, parse_unit, unit_name
from cwtloc.text import counted

MOST_LIKE_NOTES = 3  # more would hide the others


def _lacks_unit(survey: Survey) -> bool:
    return survey.has("x") and not survey.degrees and survey.metres_per_unit is None


def _is_in(survey: Survey, unit: str) -> bool:
    return survey.degrees if unit == DEGREES else survey.metres_per_unit == parse_unit(unit)


def with_units(files: list[SurveyFile], options: ReadOptions) -> list[SurveyFile]:
    """Give coordinates whose file states no unit the user's, or degrees if they can be nothing else."""
    open_ones, told = [file.survey for file in files if _lacks_unit(file.survey)], options.told("unit")
    if not open_ones:  # so the user's unit can only be meant to overrule the files' own
        if not told or not (others := [f for f in files if f.survey.has("x") and not _is_in(f.survey, told)]):
            return files
        note = f"{others[0].survey.name} says that it is in {unit_name(others[0].survey)}, but --unit {told} wins."
        files = [replace(f, survey=replace(f.survey, degrees=False, metres_per_unit=None)) for f in files]
        return with_units([files[0].noting(note), *files[1:]], options)
    positions = np.concatenate([survey.coordinates() for survey in open_ones])
    size, extent = np.nanmax(np.abs(positions), axis=0), np.nanmax(positions, axis=0) - np.nanmin(positions, axis=0)
    plan = next(file.plan for file in files if _lacks_unit(file.survey))
    turned = {"x": "latitude", "y": "longitude", "longitude": "latitude", "latitude": "longitude"}
    swapped = " ".join(column_option(each.column, turned[each.role]) for each in plan.columns if each.role in turned)
    is_tiny = extent.max() < WIDEST_SITE_DEGREES < size.max() <= 180
    if told == DEGREES or (not told and is_tiny and (extent.any() or options.unit == DEGREES)):
        if (size > [180, 90]).any():
            raise UserError(
                f"{open_ones[0].name}: as degrees, x is longitude and y latitude, but they reach {size[0]:g} and "
                f"{size[1]:g}: use {swapped} if they are swapped, or another --unit."
            )
        change: dict[str, Any] = {"degrees": True}
    elif options.unit and options.unit != DEGREES:
        change = {"metres_per_unit": parse_unit(options.unit)}
    else:
        return files
    files = [
        replace(file, survey=replace(file.survey, **change)) if _lacks_unit(file.survey) else file for file in files
    ]
    note = (
        f"{open_ones[0].name}: x is read as longitude and y as latitude. If it is the other way round, use "
        f"{swapped}; if they are lengths, use --unit."
    )
    return files if options.unit else [files[0].noting(note), *files[1:]]


def few_notes(files: Sequence[SurveyFile], survey: Survey) -> tuple[str, ...]:
    """The survey's notes. Where many of its files have the same kind, only the first stays, with a count."""
    sources = {note: file.survey.name for file in files for note in file.survey.notes}
    kinds = defaultdict(list)
    for note in survey.notes:
        kinds[re.sub(r"[\d,]+|s\b| \(.*?\)|\. .*", "", note.removeprefix(sources.get(note, "")))].append(note)
    many = [notes for notes in kinds.values() if len(notes) > MOST_LIKE_NOTES]
    few = (note for notes in kinds.values() if len(notes) <= MOST_LIKE_NOTES for note in notes)
    return (*few, *(f"{first} Likewise in {counted(len(rest), 'more file')}." for first, *rest in many))


def joined_by_time(survey: Survey) -> Survey:
    """One scan of what receivers, each with a log of its own, heard of a device at one time."""
    scans, heard = pd.factorize(survey.groups("time", *TEXT_LABELS))[0], survey.heard
    shape = int(scans.max()) + 1, heard.width
    readings = Readings.from_entries(scans[heard.scans()], heard.columns, heard.dbm, shape, heard.ages_s)
    return replace(survey, heard=readings, labels=survey.labels.groupby(scans).first())


def combine(surveys: Sequence[Survey]) -> Survey:
    """Merge by AP identifier, in the first unit. Files that have neither visits nor a real clock are a visit each."""
    if len(surveys) == 1:
        return respelled(surveys[0])
    placed = [survey for survey in surveys if survey.has("x")]
    if len({survey.degrees for survey in placed}) > 1:
        raise UserError("Some files give degrees and others lengths: use one kind of coordinates throughout.")
    stated = [survey for survey in placed if survey.metres_per_unit]
    other = next((survey for survey in stated if survey.metres_per_unit != 1), None)
    if other and (unstated := next(filter(_lacks_unit, placed), None)):
        raise UserError(
            f"{other.name} is in {unit_name(other)}, and {unstated.name} states no unit: give it with --unit."
        )
    unit = stated[0].metres_per_unit if stated else None
    name = f"{surveys[0].name} and {len(surveys) - 1} more"
    access_points = {ap for survey in surveys for ap in survey.access_points}
    readings = sum(len(survey.heard.dbm) for survey in surveys)
    limits.check_size(name, sum(map(len, surveys)), len(access_points), readings)
    parts = []
    for number, survey in enumerate(surveys):
        if not (survey.has("visit") or survey.has_clock()):
            visits = [f"{number}.{visit}" for visit in survey.visits()]
            survey = replace(survey, labels=survey.labels.assign(visit=visits))
        parts.append(in_unit(survey, unit) if unit else survey)
    return respelled(replace(merge(parts), name=name, metres_per_unit=unit))
