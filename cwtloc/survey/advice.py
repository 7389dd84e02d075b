"""What to do next about a survey."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from cwtloc.survey import coverage, health
from cwtloc.survey.places import place_name
from cwtloc.survey.scan import ENOUGH_SCANS
from cwtloc.survey.survey import Survey
from cwtloc.survey.units import unit_doubt, unit_name
from cwtloc.text import counted, listed

ENOUGH_HEARD = 5  # APs in a usual scan
MOST_SPOTS = 5


@dataclass(frozen=True, eq=False)
class Advice:
    """Sentences, the most pressing first. `spots` are those that they number: `x`, `y` and a floor's names."""

    steps: list[str]
    spots: pd.DataFrame = field(default_factory=pd.DataFrame)

    def lines(self) -> list[str]:
        return ["What to do next:", *(f"- {step}" for step in self.steps)]


def too_few_access_points(survey: Survey) -> list[str]:
    counts = survey.heard.counts()
    usual = round(float(np.median(counts[counts > 0]))) if counts.any() else 0
    if usual >= ENOUGH_HEARD:
        return []
    return [
        f"There are too few access points: a scan usually hears {usual}, and places are hard to tell apart with fewer "
        f"than {ENOUGH_HEARD}. More scans will help little. Add access points far apart; old routers will do."
    ]


def where_to_scan(survey: Survey, spots: pd.DataFrame, opening: str, reasons: Sequence[str]) -> Advice:
    """One step that lists spots, given as `coverage.positions` gives them."""
    x, y = survey.frame().from_metres(spots[["east", "north"]].to_numpy(float)).T
    decimals = survey.frame().decimals
    spots, items = spots.assign(x=x, y=y).reset_index(drop=True), []
    for number, (spot, reason) in enumerate(zip(spots.to_dict("records"), reasons, strict=True), 1):
        floor = f", {place_name(spot)}" * any(isinstance(spot.get(name), str) for name in ("floor", "building"))
        items.append(f"\n    {number}. x {spot['x']:z.{decimals}f}, y {spot['y']:z.{decimals}f}{floor}: {reason}")
    return Advice([f"{opening} (x and y in {unit_name(survey)}):{''.join(items)}"], spots)


def survey_advice(survey: Survey) -> Advice:
    if doubt := unit_doubt(survey):
        return Advice([doubt, *too_few_access_points(survey)])
    if not any(map(survey.has, ("room", "point", "x"))):
        unlabelled = (
            "No scan says where it was taken, so these can be located but not learnt from. Name the column of rooms "
            "with --column NAME=room, or use --rooms-from files or --rooms-from sheets for those names."
        )
        return Advice([unlabelled, *too_few_access_points(survey)])
    spots = _thin_spots(survey) if survey.has("x") else Advice([])
    steps = [*too_few_access_points(survey), *_more_scans(survey), *spots.steps, *_doubts(survey)]
    return Advice([*steps, f"{'Then make' if steps else 'Make'} a model with `cwtloc fit`."], spots.spots)


def _thin_spots(survey: Survey) -> Advice:
    if len(gaps := coverage.gaps(survey, MOST_SPOTS)):
        reasons = [f"{metres:.1f} m from any scan" for metres in gaps["clearance_m"]]
        return where_to_scan(survey, gaps, "Scan in the widest gaps, where you can stand there", reasons)
    scans = coverage.positions(survey)
    squares = scans.groupby(["floor_number", *((scans[axis] / 2).round() for axis in ("east", "north"))])
    thin = squares.head(1).assign(scans=squares["east"].transform("size")).nsmallest(MOST_SPOTS, "scans")
    reasons = [f"{counted(count, 'scan')} there" for count in thin["scans"]]
    return where_to_scan(survey, thin, "No gap is wide. More scans would do most good where there are fewest", reasons)


def _more_scans(survey: Survey) -> Iterator[str]:
    rooms = health.room_counts(survey)
    labelled = survey.labels[list(filter(survey.has, ("room", "point", "x")))].notna().any(axis="columns").to_numpy()
    if len(np.unique(survey.spots()[labelled])) == 1:
        yield "Scan a second room or position: with one, there is nothing to tell apart."
    if not labelled.all():
        yield f"Label {counted((~labelled).sum(), 'more scan')}. A label holds only for its own row, so fill it down."
    if empty := int((survey.heard.counts() == 0).sum()):
        yield f"Check why {counted(empty, 'scan')} heard nothing: a model cannot learn from those."
    if thin := [room.name for room in rooms if room.distinct_scans < ENOUGH_SCANS]:
        yield f"More scans are needed in: {listed(thin)}. Take at least {ENOUGH_SCANS} in each; repeats count once."
    once = [room.name for room in rooms if room.days < health.ENOUGH_DAYS]
    if once or not survey.visits().any():
        where = "everywhere" if len(once) == len(rooms) else f"in {listed(once)}"
        yield f"Scan again on another day, {where}. Only that shows how well a model lasts."


def _doubts(survey: Survey) -> Iterator[str]:
    if pairs := [f"{first} ~ {second}" for first, second in health.alike_rooms(survey)]:
        yield f"These rooms look alike: {listed(pairs)}. Put an access point in one of a pair, or name both the same."
    if wandering := health.wandering_access_points(survey):
        names = listed(wandering, len(wandering))
        yield f"These come and go at one spot: {names}. If one is a phone's hotspot, leave it out with --exclude."
