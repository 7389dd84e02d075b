"""What the commands do, for Python: `cwtloc.read`, `fit`, `evaluate` and `train`. docs/python.md has examples."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, Unpack

import pandas as pd

from cwtloc.errors import UserError
from cwtloc.install import require_training
from cwtloc.readers.combining import combine
from cwtloc.readers.files import read_files, survey_of
from cwtloc.readers.geojson import read_walkable
from cwtloc.readers.options import ReadingKeywords, ReadOptions
from cwtloc.survey.advice import too_few_access_points
from cwtloc.survey.spelling import respelled
from cwtloc.survey.survey import Survey
from cwtloc.survey.units import DEGREES, in_unit, unit_doubt
from cwtloc.text import Listener, listed, tell

if TYPE_CHECKING:
    from cwtloc.locating.evaluation.evaluation import Evaluation
    from cwtloc.locating.inference.locator import Locator
    from cwtloc.research.runs.record import Run

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame
Scans: TypeAlias = Survey | Source | Sequence[Source]
MOST_ROOMS_SHOWN = 30  # by `fit`: about a screen


def read(scans: Scans, *, model: "Locator | None" = None, **reading: Unpack[ReadingKeywords]) -> Survey:
    """A file, a folder, a DataFrame or a list of them, as one survey.

    Args:
        model: Read the scans the way that this model's survey was read, and in its unit.
        reading: The commands' options, such as `columns={"Zimmer": "room"}`, `exclude="aa:bb:*"` or `unit="cm"`.
    """
    return _read(scans, model, tell, reading)


def _read(scans: Scans, model: "Locator | None", note: Listener, reading: ReadingKeywords) -> Survey:
    options = ReadOptions.parse(**reading)
    if isinstance(scans, Survey):
        if given := options.given().keys() - {"bluetooth", "encoding"}:
            raise UserError(f"This survey has been read already: give `{min(given)}` to cwtloc.read.")
        return scans if model is None else _in_terms_of(model, scans)
    if model is not None:
        remembered = model.metadata.reading | {"bluetooth": model.metadata.bluetooth}
        if "x" in model.places.fields:
            remembered["unit"] = DEGREES if model.metadata.degrees else f"{model.places.frame.metres_per_unit[0]:.15f}"
        options = options.for_model(remembered, model.access_points, model.rooms)
    survey = _read_sources(scans, options, note)
    return survey if model is None else _in_terms_of(model, survey)


def _read_sources(scans: Source | Sequence[Source], options: ReadOptions, note: Listener) -> Survey:
    sources = list(scans) if isinstance(scans, list | tuple) else [scans]
    if not all(isinstance(source, str | os.PathLike | pd.DataFrame) for source in sources):
        raise UserError("Scans come from a file's path, a folder's or a pandas DataFrame, or from a list of those.")
    files = read_files(sources, options)
    survey = survey_of(files, options)
    ignored = [] if options.has_model else sorted({name for file in files for name in file.plan.named("ignore")})
    for line in (*survey.notes, *[f"Ignored columns: {listed(ignored)}."] * bool(ignored)):
        note(line)
    return survey


def _in_terms_of(model: "Locator", survey: Survey) -> Survey:
    """With the model's spelling of labels, and its unit."""
    survey = respelled(survey, model.places.table)
    if model.metadata.degrees or "x" not in model.places.fields:
        return survey
    unit = model.places.frame.metres_per_unit[0]
    return in_unit(replace(survey, metres_per_unit=survey.metres_per_unit or unit), unit)


def fit(
    survey: Scans,
    output: str | os.PathLike[str] | None = None,
    *,
    quick: bool = False,
    recent: Sequence[Scans] = (),
    walkable: str | os.PathLike[str] | None = None,
    overrides: Sequence[str] = (),
    show: Listener = tell,
    note: Listener | None = None,
    **reading: Unpack[ReadingKeywords],
) -> "Locator":
    """Turn a survey into a locator, and write it to `output` if that is given.

    Args:
        quick: Test on one fold and not on five, for a rougher estimate.
        recent: Batches of scans without labels, the oldest first, that bring the survey up to date.
        walkable: A GeoJSON file whose polygons, in the survey's coordinates, hold all that can be walked.
        overrides: Hydra's, such as `["experiment=recommended"]`, for another method than the matcher alone.
        show: Takes each line of the summary: what was used, and the estimated accuracy.
        note: Takes each note on the survey. By default, `show` takes those too.
        reading: As for `read`.
    """
    from cwtloc.locating.fitting.export import model_file_of
    from cwtloc.locating.fitting.procedure import Procedure
    from cwtloc.locating.inference.locator import Locator
    from cwtloc.locating.inference.model_file import check_destination
    from cwtloc.locating.inference.summary import summary

    if output is not None:
        check_destination(Path(output))
    procedure, note = Procedure.plain(quick), note or show
    if overrides:
        from cwtloc.research.fit import configured_procedure

        procedure = configured_procedure([overrides] if isinstance(overrides, str) else overrides, quick)
    survey = _read(survey, None, note, reading)
    if walkable is not None:
        survey = replace(survey, walkable=read_walkable(Path(walkable), survey))
    fitted = procedure.run(survey, _read_recent(recent, survey, note), show, note)
    locator = Locator(model_file_of(fitted))
    if output is not None:
        locator.save(output)
    for line in [*summary(locator, MOST_ROOMS_SHOWN), *too_few_access_points(fitted.survey)]:
        show(line)
    return locator


def _read_recent(recent: Sequence[Scans], survey: Survey, note: Listener) -> list[Survey]:
    """Each batch, with those of the survey's reading options that it needs."""
    options = ReadOptions().for_model(survey.reading, survey.access_points, ())
    batches = [recent] if isinstance(recent, str | os.PathLike | pd.DataFrame | Survey) else recent
    return [each if isinstance(each, Survey) else _read_sources(each, options, note) for each in batches]


def evaluate(
    model: "Locator | str | os.PathLike[str]", survey: Scans, *, rooms: bool = False, **reading: Unpack[ReadingKeywords]
) -> dict[str, Any]:
    """Score a model, or a model file, on a labelled survey. docs/training.md lists the metrics.

    Args:
        rooms: Add a list under that key, with each room's score and what it is taken for.
    """
    return evaluation(model, survey, **reading).metrics(rooms)


def evaluation(
    model: "Locator | str | os.PathLike[str]", survey: Scans, **reading: Unpack[ReadingKeywords]
) -> "Evaluation":
    """What `evaluate` scores."""
    from cwtloc.locating.evaluation.evaluation import Evaluation
    from cwtloc.locating.inference.locator import Locator

    if not isinstance(model, Locator | str | os.PathLike):
        raise UserError("The model comes first, as a Locator or the path of a model file, and then the survey.")
    locator = model if isinstance(model, Locator) else Locator.load(model)
    return Evaluation.of(locator, read(survey, model=locator, **reading))


def train(
    *overrides: str, survey: Scans | None = None, test: Scans | None = None, **reading: Unpack[ReadingKeywords]
) -> "Run":
    """One run, as `cwtloc train` does it. The result has `metrics`, `predictions` and `folder`.

    Args:
        overrides: Hydra's, such as `"experiment=A", "data=uci"`.
        survey: Stands in for `data`.
        test: Its official test set.
    """
    require_training("`cwtloc.train`")
    from cwtloc.research.running import run_overrides

    if survey is None:
        if test is not None or reading:
            raise UserError("`test` and the reading options go with `survey`: give that too, or use data=file.")
        return run_overrides(overrides).run
    survey = read(survey, **reading)
    if doubt := unit_doubt(survey):
        raise UserError(doubt)
    if test is not None:
        parts = {"train": survey, "test": read(test, **reading)}
        joined = combine([replace(each, labels=each.labels.assign(part=part)) for part, each in parts.items()])
        survey = replace(joined, name=survey.name)
    return run_overrides(overrides, survey).run
