"""What the commands do, for Python: `cwtloc.read`, `fit`, `evaluate` and `train`. docs/python.md has examples."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import pandas as pd

from cwtloc.errors import UserError
from cwtloc.install import has_training, require_training
from cwtloc.readers.combining import combine
from cwtloc.readers.files import read_files, survey_of
from cwtloc.readers.options import ReadOptions
from cwtloc.survey.advice import too_few_access_points
from cwtloc.survey.spelling import respelled
from cwtloc.survey.survey import Survey
from cwtloc.survey.tasks import labelled_for
from cwtloc.survey.units import DEGREES, in_unit, unit_doubt
from cwtloc.text import counted, listed, tell

if TYPE_CHECKING:
    from cwtloc.locating.evaluation.evaluation import Evaluation
    from cwtloc.locating.fitting.fit import Fit
    from cwtloc.locating.inference.locator import Locator
    from cwtloc.research.runs.record import Run

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame
Listener: TypeAlias = Callable[[str], object]
Scans: TypeAlias = Survey | Source | Sequence[Source]


def read(scans: Scans, *, model: "Locator | None" = None, **reading: Any) -> Survey:
    """A file, a folder, a DataFrame or a list of them, as one survey.

    Args:
        model: Read the scans the way that this model's survey was read, and in its unit.
        reading: The commands' options, such as `columns={"Zimmer": "room"}`, `exclude="aa:bb:*"` or `unit="cm"`.
    """
    return _read(scans, model, tell, reading)


def _read(scans: Scans, model: "Locator | None", note: Listener, reading: dict[str, Any]) -> Survey:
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
    ignored = [] if options.has_model else sorted({name for file in files for name in file.ignored})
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
    overrides: Sequence[str] = (),
    show: Listener = tell,
    note: Listener | None = None,
    **reading: Any,
) -> "Locator":
    """Turn a survey into a locator, and write it to `output` if that is given.

    Args:
        quick: Use the matcher alone, which takes seconds and needs no torch.
        recent: Batches of scans without labels, the oldest first, that bring the survey up to date.
        overrides: Hydra's, such as `["seed=1"]`.
        show: Takes each line of the summary: what was used, and the estimated accuracy.
        note: Takes each note on the survey. By default, `show` takes those too.
        reading: As for `read`.
    """
    from cwtloc.locating.fitting.summary import summary
    from cwtloc.locating.inference.model_file import check_destination

    if output is not None:
        check_destination(Path(output))
    fitted, locator = fit_and_open(
        survey, quick=quick, recent=recent, overrides=overrides, show=show, note=note or show, **reading
    )
    if output is not None:
        locator.save(output)
    for line in [*summary(locator), *too_few_access_points(fitted.side.everything)]:
        show(line)
    return locator


def fit_and_open(
    survey: Scans,
    *,
    quick: bool,
    recent: Sequence[Scans] = (),
    overrides: Sequence[str] = (),
    show: Listener = tell,
    note: Listener = tell,
    **reading: Any,
) -> "tuple[Fit, Locator]":
    """What `fit` makes, with its held-out predictions."""
    from cwtloc.locating.fitting.export import model_file_of
    from cwtloc.locating.inference.locator import Locator
    from cwtloc.locating.upkeep.current import settled, with_recent
    from cwtloc.research.config.build import make_task
    from cwtloc.research.config.settings import plain_errors
    from cwtloc.research.fit import fit_config, make_fit

    if light := not has_training() and not quick:
        note("This is the light install, so `fit` is `fit --quick`: the matcher alone.")
    overrides = [overrides] if isinstance(overrides, str) else overrides
    config = fit_config([f"experiment={'matcher' if quick or light else 'recommended'}", *overrides])
    settings = config.settings
    if light and not settings.get("matcher") and not settings.get("estimators"):
        require_training("A model without the matcher")
    if quick and (settings.get("model") or settings.get("vote")):
        raise UserError("--quick is the matcher alone, with no model or vote: drop one or the other.")
    survey = _read(survey, None, note, reading)
    if doubt := unit_doubt(survey):
        raise UserError(doubt)
    note(f"Read {counted(len(survey), 'scan')} of {counted(len(survey.heard_access_points()), 'access point')}.")
    empty = survey.heard.counts() == 0
    if empty.any() and not empty.all():
        note(f"Left out {counted(empty.sum(), 'scan')} that heard nothing.")
        if survey.has("room") and (lost := set(survey.labels["room"].dropna()) - set(survey.labels["room"][~empty])):
            note(f"No scan is left in {listed(sorted(lost))}, so the model will never answer that.")
        survey = survey.take(~empty)
    with plain_errors():
        told, changes = len(survey.notes), list[str]()
        survey = labelled_for(survey, task := make_task(settings, survey))
        if settings["drop_unsettled"]:
            survey, changes = settled(survey, settings["seed"])
        if batches := _read_recent(recent, survey, note):
            survey, recent_changes = with_recent(survey, task, batches, settings["seed"])
            changes += recent_changes
        for line in changes:
            show(line)
        fitted = make_fit(config, survey, task)
    for line in fitted.side.everything.notes[told:]:
        note(line)
    if unused := sorted(set(fitted.side.everything.heard_access_points()) - set(fitted.model.site.access_points)):
        note(
            f"Left out {counted(len(unused), 'access point')} that came or went during the survey: {listed(unused, 4)}."
        )
    return fitted, Locator(model_file_of(fitted))


def _read_recent(recent: Sequence[Scans], survey: Survey, note: Listener) -> list[Survey]:
    """Each batch, with those of the survey's reading options that it needs."""
    options = ReadOptions().for_model(survey.reading, survey.access_points, ())
    batches = [recent] if isinstance(recent, str | os.PathLike | pd.DataFrame | Survey) else recent
    return [each if isinstance(each, Survey) else _read_sources(each, options, note) for each in batches]


def evaluate(model: "Locator | str | os.PathLike[str]", survey: Scans, **reading: Any) -> dict[str, float]:
    """Score a model, or a model file, on a labelled survey. docs/training.md lists the metrics."""
    return evaluation(model, survey, **reading).metrics()


def evaluation(model: "Locator | str | os.PathLike[str]", survey: Scans, **reading: Any) -> "Evaluation":
    """What `evaluate` scores."""
    from cwtloc.locating.evaluation.evaluation import Evaluation
    from cwtloc.locating.evaluation.predictions import prediction_table
    from cwtloc.locating.inference.locator import Locator
    from cwtloc.locating.tracking.walks import ALONE, locate_walks

    if not isinstance(model, Locator | str | os.PathLike):
        raise UserError("The model comes first, as a Locator or the path of a model file, and then the survey.")
    locator = model if isinstance(model, Locator) else Locator.load(model)
    survey = read(survey, model=locator, **reading)
    comparable = list(filter(survey.has, locator.places.fields))
    if not comparable:
        raise UserError(
            f"{survey.name} has none of the labels that this model predicts ({', '.join(locator.places.fields)}): "
            "add them, or use `cwtloc predict` for unlabelled scans."
        )
    if "x" in comparable and survey.degrees != locator.metadata.degrees:
        raise UserError(
            f"The {'survey' if survey.degrees else 'model'} is in degrees and the other is not: convert the survey."
        )
    labelled = survey.labels[comparable].notna().any(axis="columns").to_numpy()
    if not labelled.all():
        tell(f"Not scored, for lack of a label: {(~labelled).sum():,} of {counted(len(survey), 'scan')}.")
        survey = survey.take(labelled)
    ways = locate_walks(locator, survey) if survey.has("time") else {ALONE: locator.locate_all(survey)}
    located = ways[ALONE]
    tell(*located.changes(survey))
    if (located.guesses["status"] == "unknown").all():
        raise UserError("No scan could be located, so there is nothing to score: check that the model is this site's.")
    tables = {way: prediction_table(survey, each.guesses, locator.places) for way, each in ways.items()}
    return Evaluation(survey, locator.places, tables.pop(ALONE), located.gone, tables)


def train(*overrides: str, survey: Scans | None = None, test: Scans | None = None, **reading: Any) -> "Run":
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
