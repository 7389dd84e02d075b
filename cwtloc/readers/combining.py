"""Several files as one survey, in one unit."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cwtloc.errors import UserError
from cwtloc.readers import limits
from cwtloc.readers.options import ReadOptions
from cwtloc.readers.rows import SurveyFile
from cwtloc.survey.spelling import respelled
from cwtloc.survey.survey import Survey, merge
from cwtloc.survey.units import DEGREES, WIDEST_SITE_DEGREES, in_unit, parse_unit, unit_name


def _lacks_unit(survey: Survey) -> bool:
    return survey.has("x") and not survey.degrees and survey.metres_per_unit is None


def _is_in(survey: Survey, unit: str) -> bool:
    return survey.degrees if unit == DEGREES else survey.metres_per_unit == parse_unit(unit)


def with_units(files: list[SurveyFile], options: ReadOptions) -> list[SurveyFile]:
    """Give coordinates whose file states no unit the user's, or degrees if they can be nothing else."""
    open_ones = [file.survey for file in files if _lacks_unit(file.survey)]
    told = options.unit if "unit" not in options.remembered else None
    if not open_ones:
        stated = next((file.survey for file in files if file.survey.has("x")), None)
        if not told or not stated or _is_in(stated, told):
            return files
        return [
            files[0].noting(f"{stated.name} says that it is in {unit_name(stated)}, so --unit is not used."),
            *files[1:],
        ]
    positions = np.concatenate([survey.coordinates() for survey in open_ones])
    size, extent = np.nanmax(np.abs(positions), axis=0), np.nanmax(positions, axis=0) - np.nanmin(positions, axis=0)
    is_tiny = extent.max() < WIDEST_SITE_DEGREES < size.max() <= 180
    if told == DEGREES or (not told and is_tiny and (extent.any() or options.unit == DEGREES)):
        if (size > [180, 90]).any():
            raise UserError(
                f"{open_ones[0].name}: as degrees, x is longitude and y latitude, but they reach {size[0]:g} and "
                f"{size[1]:g}: use --column x=latitude --column y=longitude if they are swapped, or another --unit."
            )
        change: dict[str, Any] = {"degrees": True}
    elif options.unit and options.unit != DEGREES:
        change = {"metres_per_unit": parse_unit(options.unit)}
    else:
        return files
    files = [
        replace(file, survey=replace(file.survey, **change)) if _lacks_unit(file.survey) else file for file in files
    ]
    note = f"{open_ones[0].name}: x and y are read as longitude and latitude; --unit says otherwise."
    return files if options.unit else [files[0].noting(note), *files[1:]]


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
