"""What the commands do, for Python: `cwtloc.read`, `fit`, `evaluate` and `train`. docs/python.md has examples."""

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import pandas as pd

from cwtloc.errors import UserError
from cwtloc.install import has_training, require_training
from cwtloc.survey.readers.files import combine, read_files
from cwtloc.survey.readers.options import ReadOptions
from cwtloc.survey.survey import Survey
from cwtloc.text import counted, listed

if TYPE_CHECKING:
    from cwtloc.inference.locator import Locator
    from cwtloc.runs.record import Run

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame
Scans: TypeAlias = Survey | Source | Sequence[Source]


def tell(*lines: str) -> None:
    """Notes go to standard error, so that results can be piped."""
    for line in lines:
        print(line, file=sys.stderr)


def read(
    scans: Scans,
    *,
    columns: Mapping[str, str] | None = None,
    exclude: str | Sequence[str] = (),
    bluetooth: bool = False,
    encoding: str = "utf-8-sig",
    model: "Locator | None" = None,
) -> Survey:
    """A file, a folder, a DataFrame or a list of them, as one survey.

    Args:
        columns: Names to roles, such as `{"Zimmer": "room"}`.
        exclude: Names or patterns of APs to leave out.
        model: Read the scans the way that this model's survey was read.
    """
    pairs = [f"{name}={role}" for name, role in (columns or {}).items()]
    options = ReadOptions.parse(pairs, [exclude] if isinstance(exclude, str) else exclude, bluetooth, encoding)
    if isinstance(scans, Survey):
        if columns or exclude:
            raise UserError("This survey has been read already: give `columns` and `exclude` to cwtloc.read.")
        return scans
    if model is not None:
        known = frozenset(model.access_points)
        options = replace(options, bluetooth=bluetooth or model.metadata.bluetooth, known_access_points=known)
    sources = list(scans) if isinstance(scans, list | tuple) else [scans]
    if not all(isinstance(source, str | os.PathLike | pd.DataFrame) for source in sources):
        raise UserError("Scans come from a file's path, a folder's or a pandas DataFrame, or from a list of those.")
    files = read_files(sources, options)
    survey = replace(combine([file.survey for file in files]), bluetooth=options.bluetooth)
    ignored = sorted({name for file in files for name in file.ignored}) if model is None else []
    tell(*survey.notes, *[f"Ignored columns: {listed(ignored)}."] * bool(ignored))
    return survey


def fit(
    survey: Scans,
    output: str | os.PathLike[str] | None = None,
    *,
    quick: bool = False,
    overrides: Sequence[str] = (),
    show: Callable[[str], object] = tell,
    **reading: Any,
) -> "Locator":
    """Turn a survey into a locator, and write it to `output` if that is given.

    Args:
        quick: Use the matcher alone, which takes seconds and needs no torch.
        overrides: Hydra's, such as `["seed=1"]`.
        show: Takes each line of the summary: what was used, and the estimated accuracy.
        reading: As for `read`.
    """
    from cwtloc.config.build import make_fit
    from cwtloc.config.settings import compose_settings, plain_errors
    from cwtloc.fitting.export import model_file_of
    from cwtloc.fitting.summary import summary
    from cwtloc.inference.locator import Locator
    from cwtloc.inference.model_file import check_destination

    if output is not None:
        check_destination(Path(output))
    if light := not has_training() and not quick:
        tell("This is the light install, so `fit` is `fit --quick`: the matcher alone.")
    overrides = [overrides] if isinstance(overrides, str) else overrides
    settings = compose_settings([f"experiment={'matcher' if quick or light else 'recommended'}", *overrides])
    if quick and (settings.get("model") or settings.get("vote")):
        raise UserError("--quick is the matcher alone, with no model or vote: drop one or the other.")
    survey = read(survey, **reading)
    tell(f"Read {counted(len(survey), 'scan')} of {counted(len(survey.heard_access_points()), 'access point')}.")
    empty = survey.heard.counts() == 0
    if empty.any() and not empty.all():
        tell(f"Left out {counted(empty.sum(), 'scan')} that heard nothing.")
        if survey.has("room") and (lost := set(survey.labels["room"].dropna()) - set(survey.labels["room"][~empty])):
            tell(f"No scan is left in {listed(sorted(lost))}, so the model will never answer that.")
        survey = survey.take(~empty)
    with plain_errors():
        fitted = make_fit(settings, survey)
    tell(*fitted.side.everything.notes[len(survey.notes) :])
    if unused := sorted(set(fitted.side.everything.heard_access_points()) - set(fitted.model.site.access_points)):
        tell(
            f"Left out {counted(len(unused), 'access point')} that came or went during the survey: {listed(unused, 4)}."
        )
    model = model_file_of(fitted)
    locator = Locator(model)
    if output is not None:
        locator.save(output)
    for line in summary(model):
        show(line)
    return locator


def evaluate(model: "Locator | str | os.PathLike[str]", survey: Scans, **reading: Any) -> dict[str, float]:
    """Score a model, or a model file, on a labelled survey. docs/training.md lists the metrics."""
    from cwtloc.evaluation.scores import score

    return score(predictions(model, survey, **reading), counts=True)


def predictions(model: "Locator | str | os.PathLike[str]", survey: Scans, **reading: Any) -> pd.DataFrame:
    """What `evaluate` scores: a row per labelled scan, with its true labels, its answer and its error."""
    from cwtloc.evaluation.predictions import prediction_table
    from cwtloc.inference.locator import Locator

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
        raise UserError("One of the model and the survey is in degrees and the other in metres: convert the survey.")
    labelled = survey.labels[comparable].notna().any(axis="columns").to_numpy()
    if not labelled.all():
        tell(f"{(~labelled).sum():,} of {len(survey):,} scans have no label and are not scored.")
        survey = survey.take(labelled)
    located = locator.locate_all(survey)
    tell(*located.changes(survey))
    if (located.guesses["status"] == "unknown").all():
        raise UserError("No scan could be located, so there is nothing to score: check that the model is this site's.")
    return prediction_table(survey, located.guesses, locator.places)


def train(*overrides: str, survey: Scans | None = None, test: Scans | None = None, **reading: Any) -> "Run":
    """One run, as `cwtloc train` does it. The result has `metrics`, `predictions` and `folder`.

    Args:
        overrides: Hydra's, such as `"experiment=A", "data=uci"`.
        survey: Stands in for `data`.
        test: Its official test set.
    """
    require_training("`cwtloc.train`")
    from cwtloc.config.running import run_overrides

    if survey is None:
        if test is not None or reading:
            raise UserError("`test` and the reading options go with `survey`: give that too, or use data=file.")
        return run_overrides(overrides)
    survey = read(survey, **reading)
    if test is not None:
        parts = {"train": survey, "test": read(test, **reading)}
        joined = combine([replace(each, labels=each.labels.assign(part=part)) for part, each in parts.items()])
        survey = replace(joined, name=survey.name)
    return run_overrides(overrides, survey)
