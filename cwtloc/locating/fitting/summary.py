"""What `fit` says about the model that it made."""

from collections.abc import Iterator

import numpy as np

from cwtloc.locating.evaluation.scores import describe, describe_confusions
from cwtloc.locating.inference.locator import Locator
from cwtloc.locating.inference.metadata import Estimate, Metadata
from cwtloc.survey.places import Places, place_name
from cwtloc.text import counted, listed

ROUGH_BELOW_SCANS = 30
_ESTIMATORS = {"matcher": "the matcher", "model": "the site's own network", "vote": "the neighbour vote"}


def summary(model: Locator) -> list[str]:
    return [*_estimator_lines(model.metadata), *_estimate_lines(model.metadata.estimate), *_gap_lines(model.places)]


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
        yield "Accuracy could not be estimated: record more scans of each place. Exact repeats count once."
        return
    yield f"Accuracy, estimated on {counted(estimate.scans, 'scan')} ({estimate.how}):"
    yield from (f"  {line}" for line in describe(estimate.metrics))
    if estimate.untested:
        yield f"Not tested, as no held-out scan was there: {listed(estimate.untested, 12)}."
    if estimate.optimistic:
        yield "This is optimistic: survey again on another day to learn how well the model lasts."
    if estimate.on_surveyed_points:
        yield "Those scans stood on surveyed points. Errors between them are larger, as the radius allows."
    if estimate.scans < ROUGH_BELOW_SCANS:
        yield "With so few scans the estimate is rough."
    yield from describe_confusions([dict(cell) for cell in estimate.confusions])


def _gap_lines(places: Places) -> Iterator[str]:
    if "x" in places.fields and not places.has_position.all():
        rooms = {place_name(place) for place in places.table[~places.has_position].to_dict("records")}
        yield f"No scan gives coordinates in {listed(sorted(rooms))}, so answers there have no x and y."
    if "room" in places.fields and (nameless := places.table["room"].isna().sum()):
        yield f"No scan gives a room at {counted(nameless, 'position')}, so answers there have no room."
    if "floor" in places.fields and places.table["floor"].isna().any():
        rooms = {place_name(place) for place in places.table[places.table["floor"].isna()].to_dict("records")}
        yield f"No scan gives a floor in {listed(sorted(rooms))}, so answers there have none."
    if places.located.any() and not np.ptp(places.positions_m[places.located], axis=0).any():
        yield "Every scan has the same x and y, so positions mean nothing: correct them, or ignore them with --column."
