"""A family's survey, models, plans and checks, as the page shows them."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from cwtloc.locating.evaluation.scores import described
from cwtloc.locating.inference.locator import Locator
from cwtloc.server.live.families import Family
from cwtloc.server.storage import edits, families, models, scans, summary
from cwtloc.server.storage.checks import Check
from cwtloc.server.storage.plans import Floor
from cwtloc.server.surveying.learning.model_files import summary as model_summary
from cwtloc.survey.health import count_days, room_need
from cwtloc.survey.places import place_name
from cwtloc.text import counted, listed

MOST_LISTED, MOST_ACCESS_POINTS = 200, 5000  # a phone's browser draws no more in a moment
Item = dict[str, Any]


class Totals(NamedTuple):
    """What takes a pass over all of a family's scans. It holds until the family's `changes` move on."""

    changes: int
    recordings: list[Item]
    points: list[Item]
    deleted: int


def totals(connection: sqlite3.Connection, family: Family) -> Totals:
    changes, name = family.changes, family.name
    points = summary.points(connection, name) or list(_model_points(family))
    return Totals(changes, summary.recordings(connection, name), points, summary.count_deleted(connection, name))


def site(family: Family, totals: Totals) -> Item:
    """What the Live tab draws on, and all that a viewer sees of the survey."""
    plans = [{"building": key[0], "floor": key[1], **plan._asdict()} for key, plan in family.plans.items()]
    rooms = _rooms([each for each in totals.recordings if not each["is_held"]], family)
    receivers = [
        {"id": key, "name": name, "room": room, "building": floor[0], "floor": floor[1]}
        | dict(zip("xy", position or (None, None), strict=True))
        for key, (name, room, floor, position) in family.receivers.placements.items()
    ]
    return {"family": family.name, "rooms": rooms, "points": totals.points, "plans": plans, "receivers": receivers}


def overview(
    connection: sqlite3.Connection,
    family: Family,
    names: dict[int, str],
    checks: list[Check],
    totals: Totals,
    shown: int,
) -> Item:
    """With the newest recordings, and those that are held."""
    stored, model, locator = families.get(connection, family.name), family.model, family.locator
    received = family.receivers.surveyed_map()
    relabelled = edits.last_relabelling(connection, family.name)
    recordings = (
        totals.recordings[:shown] + [each for each in totals.recordings[shown:] if each["is_held"]][:MOST_LISTED]
    )
    return site(family, totals) | {
        "recordings": [each | {"device": names.get(each["device"])} for each in recordings],
        "recording_count": len(totals.recordings),
        "deleted": totals.deleted,
        "coverage": json.loads(model.coverage) if model else received.coverage if received else [],
        "by_receivers": received
        and {"summary": model_summary(received.locator), "accuracy": list(_accuracy(received.locator))},
        "models": [
            {name: getattr(each, name) for name in ("id", "made", "imported", "summary", "shortfalls")}
            | {"serving": each.id == (model and model.id), "own": each.id == stored.own_model}
            for each in models.of_family(connection, family.name).values()
        ],
        "accuracy": list(_accuracy(locator)) if locator else [],
        "kept_up": models.upkeep_lines(connection, stored.upkeep),
        "access_points": sorted(locator.access_points)[:MOST_ACCESS_POINTS] if locator else [],
        "excluded": scans.excluded(connection, family.name),
        "edits": edits.listed(connection, family.name),
        "checks": [
            {name: getattr(check, name) for name in ("id", "arrived", "hit", "said")}
            | {"place": _check_place(check), "is_current": check.model == (model and model.id)}
            | {"can_be_learnt": check.can_be_learnt(relabelled)}
            for check in checks[:MOST_LISTED]
        ],
        "people": sorted(names.values()),
    }


def _model_points(family: Family) -> Iterator[Item]:
    """Where an imported model was surveyed."""
    if locator := family.locator:
        table = locator.places.table[locator.places.located].reindex(columns=["x", "y", "building", "floor"])
        for place in table[:: 1 + len(table) // summary.MOST_POINTS].astype(object).fillna("").to_dict("records"):
            yield place | dict(zip("xy", family.terms.to_metres(place["x"], place["y"]), strict=True))


def _check_place(check: Check) -> str:
    place = check.scan.place
    return place_name(place) if "room" in place else f"x {place['x']:.1f}, y {place['y']:.1f}"


def _rooms(recordings: list[Item], family: Family) -> list[Item]:
    """Those of the survey, and those that only the model knows. `right` is the share of a room's held-out scans."""
    own, floors = defaultdict(list), defaultdict[str | None, set[Floor]](set)
    for each in recordings:
        floors[each["room"]] |= {(each["building"], each["floor"])} - {("", "")}
    for each in recordings:
        floor, named = (each["building"], each["floor"]), floors[each["room"]]
        own[*(min(named) if each["room"] and len(named) == 1 else floor), each["room"]].append(each)
    rooms = defaultdict[tuple, Item](lambda: {"scans": 0, "need": "", "right": None, "answered": False})
    for key, parts in own.items():
        days = count_days([(part["from_ms"] / 1000, part["to_ms"] / 1000) for part in parts])
        count, fresh = (sum(part[name] for part in parts) for name in ("scans", "fresh"))
        rooms[key] |= {"scans": count, "need": room_need(count, fresh, days)}
    received = family.receivers.surveyed_map()
    for locator in filter(None, [received.locator if received else None, family.locator]):
        recall = locator.metadata.estimate.room_recall if locator.metadata.estimate else {}
        table = locator.places.table.reindex(columns=["building", "floor", "room"]).dropna(subset="room")
        for building, floor, name in table.astype(object).fillna("").drop_duplicates().to_numpy():
            in_full = place_name({"building": building or None, "floor": floor or None, "room": name})
            rooms[building, floor, name.lower()] |= {"right": recall.get(in_full, recall.get(name)), "answered": True}
    for _, room, floor, _ in family.receivers.placements.values():
        rooms[next((key for key in rooms if key[2] == room), (*floor, room))]["answered"] = True
    keys = sorted(rooms, key=lambda key: (*key[:2], key[2] or ""))
    return [dict(zip(("building", "floor", "room"), key, strict=True)) | rooms[key] for key in keys]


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
