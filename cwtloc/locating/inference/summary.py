"""What `fit` and `describe` say about a model."""

from collections.abc import Iterator

from numpy.typing import ArrayLike

from cwtloc.locating.evaluation.rooms import describe_rooms
from cwtloc.locating.evaluation.scores import describe
from cwtloc.locating.inference.locator import Locator
from cwtloc.locating.inference.metadata import Estimate, Metadata
from cwtloc.survey.places import Places, area_names
from cwtloc.text import counted, listed

ROUGH_BELOW_SCANS = 30
ONE_PLACE = (
    "With one room, the model tells here from elsewhere: a scan that is more likely from elsewhere is `unknown`. "
    "To learn how well, evaluate it on scans from both."
)
_ESTIMATORS = {"matcher": "the matcher", "model": "the site's own network", "vote": "the neighbour vote"}


def summary(model: Locator, most_rooms: int | None = None) -> list[str]:
    """With the scores of every room, or of the `most_rooms` worst."""
    metadata = model.metadata
    accuracy = [ONE_PLACE] if len(model.places) == 1 else _estimate_lines(metadata.estimate, most_rooms)
    walkable = ["Tracked positions keep to what is walkable."] * bool(metadata.walkable)
    return [*_estimator_lines(metadata), *accuracy, *_gap_lines(model.places), *walkable]


def _estimator_lines(metadata: Metadata) -> Iterator[str]:
    alone = len(metadata.estimators) == 1
    used = [
        _ESTIMATORS.get(name, name) + ("" if alone else f" ({share:.0%})")
        for name, share in metadata.estimators.items()
    ]
    yield f"Used {' and '.join(used)}{' alone' * alone}."
    yield from (f"Skipped {_ESTIMATORS.get(name, name)}: {reason}." for name, reason in metadata.skipped.items())


def _estimate_lines(estimate: Estimate | None, most_rooms: int | None) -> Iterator[str]:
    if estimate is None:
        yield "Accuracy could not be estimated: record more scans of each place. Exact repeats count once."
        return
    intervals = ", with 95% intervals" * bool(estimate.intervals)
    yield f"Accuracy, estimated on {counted(estimate.scans, 'scan')} ({estimate.how}){intervals}:"
    yield from (f"  {line}" for line in describe(estimate.metrics, estimate.intervals))
    tested = [room for room in estimate.rooms if room.scans]
    yield from (f"  {line}" for line in describe_rooms(tested[:most_rooms]))
    if hidden := len(tested) - len(tested[:most_rooms]):
        yield f"  … and {hidden:,} more that score at least as well, which `cwtloc describe` lists."
    if estimate.untested:
        yield f"Not tested, as no held-out scan was there: {listed(estimate.untested, 12)}."
    if estimate.optimistic:
        yield "This is optimistic: survey again on another day to learn how well the model lasts."
    if estimate.on_surveyed_points:
        yield "Those scans stood on surveyed points. Errors between them are larger, as the radius allows."
    if estimate.rough:
        yield "This estimate is rougher than that of plain `fit`, since --quick tests only one fold."
    if estimate.scans < ROUGH_BELOW_SCANS:
        yield "With so few scans the estimate is rough."


def _gap_lines(places: Places) -> Iterator[str]:
    def named(lacking: ArrayLike) -> str:
        return listed(sorted(set(area_names(places.table)[lacking].dropna()))) or "part of the site"

    if "x" in places.fields and not places.has_position.all():
        yield f"No scan gives coordinates in {named(~places.has_position)}, so answers there have no x and y."
    if "room" in places.fields and (nameless := places.table["room"].isna().sum()):
        yield f"No scan gives a room at {counted(nameless, 'position')}, so answers there have no room."
    if "floor" in places.fields and places.table["floor"].isna().any():
        yield f"No scan gives a floor in {named(places.table['floor'].isna())}, so answers there have none."
