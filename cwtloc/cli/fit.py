"""`cwtloc fit`."""

import argparse
import re
from collections.abc import Iterator
from pathlib import Path

from cwtloc import api
from cwtloc.cli.surveys import reading
from cwtloc.errors import UserError
from cwtloc.evaluation.scores import describe, describe_confusions
from cwtloc.inference.locator import Locator
from cwtloc.inference.metadata import Estimate, Metadata
from cwtloc.survey.places import place_name
from cwtloc.text import counted, listed

ROUGH_BELOW_SCANS = 30
_OVERRIDE = re.compile(r"\+*[\w.]+=|~[\w.]+(=|$)")
_ESTIMATORS = {"matcher": "the matcher", "model": "the site's own network", "vote": "the neighbour vote"}


def run(options: argparse.Namespace) -> None:
    overrides = [word for word in options.inputs if _OVERRIDE.match(word) and not Path(word).exists()]
    paths = [word for word in options.inputs if word not in overrides]
    if not paths:
        raise UserError("No survey is named: write `cwtloc fit SURVEY -o MODEL.onnx`.")
    locator = api.fit(paths, options.output, quick=options.quick, overrides=overrides, **reading(options))
    metadata, size = locator.metadata, f"{options.output.stat().st_size / 1e6:.1f} MB"
    print(*_estimator_lines(metadata), *_estimate_lines(metadata.estimate), *_gap_lines(locator), sep="\n")
    tells = ", ".join(locator.places.fields)
    print(f"Wrote {options.output} ({size}) from {counted(metadata.scans, 'scan')}. It tells {tells}.")


def _estimator_lines(metadata: Metadata) -> Iterator[str]:
    alone = len(metadata.estimators) == 1
    used = [
        _ESTIMATORS.get(name, name) + ("" if alone else f" ({share:.0%})")
        for name, share in metadata.estimators.items()
    ]
    yield f"Used {' and '.join(used)}{' alone' * alone}."
    yield from (f"Skipped {_ESTIMATORS.get(name, name)}: {reason}." for name, reason in metadata.skipped.items())


def _estimate_lines(estimate: Estimate | None) -> Iterator[str]:
    if estimate is None:
        yield "Accuracy could not be estimated: record more scans of each place."
        return
    yield f"Accuracy, estimated on {counted(estimate.scans, 'scan')} ({estimate.how}):"
    yield from (f"  {line}" for line in describe(estimate.metrics))
    if estimate.untested:
        yield f"Not tested, since no scan there could be held out: {listed(estimate.untested, 12)}."
    if estimate.optimistic:
        yield "This is optimistic: survey again on another day to learn how well the model lasts."
    if estimate.on_surveyed_points:
        yield "Those scans stood on surveyed points. Errors between them are larger, as the radius allows."
    if estimate.scans < ROUGH_BELOW_SCANS:
        yield "With so few scans the estimate is rough."
    yield from describe_confusions([dict(cell) for cell in estimate.confusions])


def _gap_lines(locator: Locator) -> Iterator[str]:
    places = locator.places
    if "x" in places.fields and not places.has_position.all():
        rooms = {place_name(place) for place in places.table[~places.has_position].to_dict("records")}
        yield f"No scan gives coordinates in {listed(sorted(rooms))}, so answers there have no x and y."
    if "room" in places.fields and (nameless := places.table["room"].isna().sum()):
        yield f"No scan gives a room at {counted(nameless, 'position')}, so answers there have no room."
