"""`cwtloc fit`: the training code with `experiment=recommended`, and no Hydra in sight."""

import argparse
import os
import re
from pathlib import Path

from cwtloc.cli.surveys import read_options, tell
from cwtloc.config.build import make_experiment
from cwtloc.config.settings import compose_settings, plain_errors
from cwtloc.errors import UserError
from cwtloc.evaluation.scores import describe, describe_confusions
from cwtloc.fitting.export import export_model
from cwtloc.fitting.fit import check, fit
from cwtloc.fitting.holdout import hold_out_validation, task_scans
from cwtloc.inference.metadata import Estimate
from cwtloc.survey.places import place_name
from cwtloc.survey.readers.files import combine, read_files
from cwtloc.text import listed

ROUGH_BELOW_SCANS = 30
_OVERRIDE = re.compile(r"[+~]*[\w.]+=")


def run(options: argparse.Namespace) -> None:
    overrides = [word for word in options.inputs if _OVERRIDE.match(word) and not Path(word).exists()]
    paths = [Path(word) for word in options.inputs if word not in overrides]
    _check_paths(paths, options.output)
    settings = compose_settings(["experiment=recommended", *overrides])
    readings = read_files(paths, read_options(options))
    survey = combine([reading.survey for reading in readings])
    tell(f"Read {len(survey):,} scans of {len(survey.heard_access_points()):,} access points.", *survey.notes)
    empty = survey.heard.counts() == 0
    if empty.any() and not empty.all():
        tell(f"{empty.sum():,} scans heard nothing and are left out.")
        survey = survey.take(~empty)
    if ignored := sorted({name for reading in readings for name in reading.ignored}):
        tell(f"Ignored columns: {listed(ignored)}.")
    with plain_errors():
        experiment = make_experiment(settings, survey)

    if experiment.rule.name == "leaky":
        raise UserError("split=leaky only shows how an estimate can flatter: use it with `cwtloc train`.")
    labelled = task_scans(survey, experiment.task)
    tell(*labelled.notes[len(survey.notes) :])
    side = hold_out_validation(labelled, experiment.task, experiment.rule, experiment.method)
    check(side, experiment.method, export=True)
    model = export_model(fit(side, experiment.method), options.output, options.bluetooth)
    metadata, places = model.metadata, model.places
    lines = _estimate_lines(metadata.estimate)
    if "x" in places.fields and not places.has_position.all():
        rooms = {place_name(place) for place in places.table[~places.has_position].to_dict("records")}
        lines.append(f"No scan gives coordinates in {listed(sorted(rooms))}, so answers there have no x and y.")
    if "room" in places.fields and (nameless := places.table["room"].isna().sum()):
        lines.append(f"No scan gives a room at {nameless:,} positions, so answers there have no room.")
    if unused := sorted(set(labelled.heard_access_points()) - set(metadata.access_points)):
        lines.append(
            f"Left out {len(unused):,} access points that came or went during the survey: {listed(unused, 4)}."
        )
    size = f"{options.output.stat().st_size / 1e6:.1f} MB"
    lines.append(f"Wrote {options.output} ({size}) from {metadata.scans:,} scans. It tells {', '.join(places.fields)}.")
    print("\n".join(lines))


def _check_paths(surveys: list[Path], output: Path) -> None:
    if not surveys:
        raise UserError("No survey is named: write `cwtloc fit SURVEY -o MODEL.onnx`.")
    if output.is_dir() or (output.exists() and output.suffix.lower() != ".onnx"):
        raise UserError(f"{output} exists and is not a model: give -o a name that ends in .onnx.")
    folder = next(parent for parent in output.absolute().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise UserError(f"Cannot write in {folder}: give -o a path in a folder that you can write to.")


def _estimate_lines(estimate: Estimate | None) -> list[str]:
    if estimate is None:
        return ["Accuracy could not be estimated, nor confidence calibrated: record more scans of each place."]
    lines = [f"Accuracy, estimated on {estimate.scans:,} scans ({estimate.how}):"]
    lines += [f"  {line}" for line in describe(estimate.metrics)]
    if estimate.optimistic:
        lines.append("This is optimistic: survey again on another day to learn how well the model lasts.")
    if estimate.scans < ROUGH_BELOW_SCANS:
        lines.append("With so few scans the estimate is rough.")
    return lines + describe_confusions([dict(cell) for cell in estimate.confusions])
