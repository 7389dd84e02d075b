"""A family's survey, models, plans and checks, as the page shows them."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from cwtloc.locating.evaluation.scores import described
from cwtloc.locating.inference.locator import Locator
from cwtloc.server.live.families import Family
from cwtloc.server.storage import edits, families, models, plans, scans, summary
from cwtloc.server.storage.checks import Check
from cwtloc.server.storage.plans import Floor
from cwtloc.server.surveying.learning.coverage import Coverage
from cwtloc.survey.health import count_days, room_need
from cwtloc.survey.places import place_name
from cwtloc.text import counted, listed

MOST_CHECKS, MOST_UNUSED = 200, 200


class OnFloor(BaseModel):
    building: str
    floor: str


class Room(OnFloor):
    """`room` is None for scans with only a position, and `right` is the share of its held-out scans."""

    room: str | None
    scans: int = 0
    need: str = ""
    right: float | None = None
    answered: bool = False


class Stretch(BaseModel):
    """`unused` scans are in no model that has served."""

    id: int
    device: str | None
    room: str | None
    floor: str | None
    building: str | None
    scans: int
    placed: int
    unused: int
    from_ms: int
    to_ms: int


class Point(OnFloor):
    room: str | None = None
    x: float
    y: float


class Plan(OnFloor):
    picture: int
    aspect: float
    width_m: float
    left_m: float
    bottom_m: float
    turn: float


class Model(BaseModel):
    """`changes` are upkeep's. It is `outdated` if rooms, floors or a scale have changed since."""

    id: int
    made: float
    cause: str
    summary: str
    waiting: str | None
    serving: bool
    outdated: bool
    changes: list[str]


class Edit(BaseModel):
    id: int
    made: float
    words: str
    scans: int
    undone: bool


class CheckResult(BaseModel):
    id: int
    arrived: float
    place: str
    hit: bool
    said: str
    can_be_learnt: bool


class Overview(BaseModel):
    """`people` are the devices that can be erased."""

    family: str
    rooms: list[Room]
    stretches: list[Stretch]
    stretch_count: int
    points: list[Point]
    plans: list[Plan]
    coverage: list[Coverage]
    models: list[Model]
    accuracy: list[str]
    remarks: list[str]
    access_points: list[str]
    excluded: list[str]
    edits: list[Edit]
    checks: list[CheckResult]
    people: list[str]


@dataclass(frozen=True)
class Totals:
    """What takes a pass over all of a family's scans. It holds for one revision and one model."""

    stamp: tuple[int, int | None]
    stretches: list[dict[str, Any]]
    points: list[Point]


def totals(connection: sqlite3.Connection, family: Family, earlier: Totals | None) -> Totals:
    stored = families.get(connection, family.name)
    if earlier and earlier.stamp == (stored.revision, stored.serving):
        return earlier
    points = [Point(**point) for point in summary.points(connection, family.name)]
    return Totals((stored.revision, stored.serving), summary.stretches(connection, family.name), points)


def overview(
    connection: sqlite3.Connection,
    family: Family,
    names: dict[int, str],
    checks: list[Check],
    totals: Totals,
    shown: int,
) -> Overview:
    """With the newest stretches, and others that no model has used."""
    model, locator, stretches = family.model, family.locator, totals.stretches
    sent = stretches[:shown] + [each for each in stretches[shown:] if each["unused"]][:MOST_UNUSED]
    upkeeps, relabelled = models.upkeep_lines(connection, family.name), edits.last_relabelling(connection, family.name)
    return Overview(
        family=family.name,
        rooms=_rooms(stretches, locator),
        stretches=[Stretch.model_validate(each | {"device": names.get(each["device"])}) for each in sent],
        stretch_count=len(stretches),
        points=totals.points or [Point(**point) for point in _model_points(family)],
        plans=[
            Plan(building=building, floor=floor, **plan._asdict())
            for (building, floor), plan in plans.of_family(connection, family.name).items()
        ],
        coverage=json.loads(model.coverage) if model else [],
        models=[
            Model(
                **each._asdict(),
                serving=model is not None and each.id == model.id,
                outdated=each.made < relabelled and each.cause != models.BROUGHT,
                changes=upkeeps.get(each.upkeep or 0, []),
            )
            for each in models.of_family(connection, family.name)
        ],
        accuracy=list(_accuracy(locator)) if locator else [],
        remarks=family.remarks,
        access_points=sorted(locator.access_points)[:5000] if locator else [],
        excluded=scans.excluded(connection, family.name),
        edits=[Edit(**edit) for edit in edits.of_family(connection, family.name)],
        checks=[
            CheckResult(**check._asdict(), place=_check_place(check), can_be_learnt=check.can_be_learnt(relabelled))
            for check in checks[:MOST_CHECKS]
        ],
        people=sorted(names.values()),
    )


def _model_points(family: Family) -> Iterator[dict[str, Any]]:
    """Where a brought model was surveyed."""
    if locator := family.locator:
        table = locator.places.table[locator.places.located].reindex(columns=["x", "y", "building", "floor"])
        for place in table[:: 1 + len(table) // summary.MOST_POINTS].astype(object).fillna("").to_dict("records"):
            yield place | dict(zip("xy", family.terms.to_metres(place["x"], place["y"]), strict=True))


def _check_place(check: Check) -> str:
    place = check.scan.place
    return place_name(place) if "room" in place else f"x {place['x']:.1f}, y {place['y']:.1f}"


def _rooms(stretches: list[dict[str, Any]], locator: Locator | None) -> list[Room]:
    """Those of the survey, and those that only the model knows."""
    own, floors = defaultdict(list), defaultdict[str | None, set[Floor]](set)
    for stretch in stretches:
        floors[stretch["room"]] |= {(stretch["building"] or "", stretch["floor"] or "")} - {("", "")}
    for stretch in stretches:
        floor, named = (stretch["building"] or "", stretch["floor"] or ""), floors[stretch["room"]]
        own[*(min(named) if stretch["room"] and len(named) == 1 else floor), stretch["room"]].append(stretch)
    rooms = {}
    for key, parts in own.items():
        days = count_days([(part["from_ms"] / 1000, part["to_ms"] / 1000) for part in parts])
        need = room_need(sum(part["scans"] for part in parts), sum(part["fresh"] for part in parts), days)
        rooms[key] = Room(
            building=key[0], floor=key[1], room=key[2], scans=sum(part["scans"] for part in parts), need=need
        )
    if locator and locator.rooms:
        recall = locator.metadata.estimate.room_recall if locator.metadata.estimate else {}
        table = locator.places.table.reindex(columns=["building", "floor", "room"]).dropna(subset="room")
        for building, floor, name in table.astype(object).fillna("").drop_duplicates().to_numpy():
            key = building, floor, name.lower()
            room = rooms.setdefault(key, Room(building=building, floor=floor, room=name.lower()))
            in_full = place_name({"building": building or None, "floor": floor or None, "room": name})
            # Models of 0.2.0 joined the names with slashes.
            spellings = (in_full, f"{building}/{floor}/{name}", f"{floor}/{name}", f"{building}/{name}", name)
            room.right, room.answered = next((recall[each] for each in spellings if each in recall), None), True
    return sorted(rooms.values(), key=lambda room: (room.building, room.floor, room.room or ""))


def _accuracy(locator: Locator) -> Iterator[str]:
    if not (estimate := locator.metadata.estimate):
        yield "Too few scans to estimate its accuracy."
        return
    yield from (f"{title}: {text}" for title, text in described(estimate.metrics, estimate.intervals).items())
    for cell in estimate.confusions[:5]:
        yield f"{cell.true} is taken for {cell.predicted} in {cell.share:.0%} of its scans."
    if estimate.untested:
        yield f"Not tested, as no held-out scan was there: {listed(estimate.untested)}."
    flattering = " That is optimistic until you record on another day." * estimate.optimistic
    yield f"Estimated on {counted(estimate.scans, 'held-out scan')}.{flattering}"
