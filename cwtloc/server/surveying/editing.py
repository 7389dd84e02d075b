"""The owner's edits. Each function only reads, and gives the edit with its count, so that the page can ask first."""

import cmath
import sqlite3
from typing import NamedTuple

from cwtloc.server.settings import MAX_PLANS, Refusal
from cwtloc.server.storage import edits, plans
from cwtloc.server.storage.edits import Edit, Step
from cwtloc.server.storage.plans import Floor, Plan
from cwtloc.survey.places import place_name
from cwtloc.text import listed

WIDTHS_M = (0.1, 1e5)


def floor_name(floor: Floor) -> str:
    return place_name({"building": floor[0] or None, "floor": floor[1] or None}) if any(floor) else "the unnamed floor"


def _deleting(connection: sqlite3.Connection, family: str, ids: list[int], what: str) -> Edit:
    if not ids:
        raise Refusal("No scan of the survey matches that.", 404)
    rooms = list(map(place_name, edits.rooms_of(connection, family, ids)))
    words = f"Delete {what}{f' in {listed(rooms, 4)}' * bool(rooms)}."
    return Edit("delete", words, len(ids), [("deleted", ids, True)], [("deleted", ids, False)])


def delete_stretch(connection: sqlite3.Connection, family: str, stretch: int) -> Edit:
    return _deleting(connection, family, edits.in_stretch(connection, family, stretch), "a recording")


def delete_period(connection: sqlite3.Connection, family: str, device: int, from_ms: int, to_ms: int) -> Edit:
    ids = edits.in_period(connection, family, device, from_ms, to_ms)
    return _deleting(connection, family, ids, "one device's scans of that period")


def delete_room(connection: sqlite3.Connection, family: str, room: str, floor: Floor) -> Edit:
    found = edits.in_room(connection, family, room, floor)
    return _deleting(connection, family, [scan for scan, deleted in found.items() if not deleted], "all scans")


def rename_room(connection: sqlite3.Connection, family: str, room: str, floor: Floor, name: str, new: Floor) -> Edit:
    """And move it to the floor `new`, if that is another."""
    found = edits.in_room(connection, family, room, floor)
    if not (count := sum(not deleted for deleted in found.values())):
        raise Refusal(f"No stored scan is in {room!r}.", 404)
    if (name, new) == (room, floor):
        raise Refusal("That is its name already. Names are kept in lower case.")
    others = edits.in_room(connection, family, name, new)
    merges, ids = any(not deleted and scan not in found for scan, deleted in others.items()), list(found)
    words = f"Merge the room {room!r} into {name!r}" if merges else f"Rename the room {room!r} to {name!r}"
    steps: list[Step] = [("room", ids, room, name)]
    undo: list[Step] = [("room", ids, name, room)]
    if new != floor:
        parts = edits.floors_of(connection, family, ids)
        if any(placed for _, _, placed in parts):
            raise Refusal("Its positions belong to this floor's plan: delete it, and record it on the right floor.")
        steps.append(("room's floor", ids, new))
        undo += [("room's floor", own, old) for own, old, _ in parts]
        words = f"{words if merges or name != room else f'Put the room {room!r}'} on {floor_name(new)}"
    return Edit("rename", f"{words}.", count, steps, undo)


def exclude(connection: sqlite3.Connection, family: str, name: str, excluded: bool) -> Edit:
    if not (count := edits.count_hearing(connection, family, name)) and excluded:
        raise Refusal(f"No scan of the survey hears {name!r}: choose an access point from the list.", 404)
    words = f"Leave out the access point {name}." if excluded else f"Use the access point {name} again."
    return Edit("exclude", words, count, [("excluded", name, excluded)], [("excluded", name, not excluded)])


def _plan(connection: sqlite3.Connection, family: str, floor: Floor) -> Plan:
    if not (plan := plans.of_family(connection, family).get(floor)):
        raise Refusal("There is no such plan.", 404)
    return plan


def _changing(words: str, scans: int, floor: Floor, old: Plan | None, new: Plan | None) -> Edit:
    if new and not WIDTHS_M[0] <= new.width_m <= WIDTHS_M[1]:
        raise Refusal(f"That would make the picture {new.width_m:.3g} m wide: check the distances.")
    return Edit("plan", words, scans, [("plan", floor, new)], [("plan", floor, old)], old and old.picture)


def set_picture(
    connection: sqlite3.Connection, family: str, floor: Floor, picture: int, aspect: float, width_m: float | None
) -> Edit:
    """A new picture takes the old one's place and width. `width_m` is for a floor that had none."""
    others, placed = plans.of_family(connection, family), edits.count_on_floor(connection, family, floor)[1]
    if old := others.get(floor):
        words = f"Replace the picture of {floor_name(floor)}. Its scale and its recorded points stay."
        return _changing(words, placed, floor, old, old._replace(picture=picture, aspect=aspect))
    if len(others) >= MAX_PLANS:
        raise Refusal(f"The family has reached its limit of {MAX_PLANS} plans.", 429)
    if not floor[1] and any(name for _, name in others):
        raise Refusal("The other plans have floors' names: name this one's floor too.")
    if width_m is None:
        raise Refusal("A new plan needs its width in metres. A guess will do, since it can be measured later.")
    return _changing(f"Add a plan of {floor_name(floor)}.", placed, floor, None, Plan(picture, aspect, width_m))


def delete_plan(connection: sqlite3.Connection, family: str, floor: Floor) -> Edit:
    words = f"Delete the plan of {floor_name(floor)}. Its scans stay in the survey."
    return _changing(
        words, edits.count_on_floor(connection, family, floor)[1], floor, _plan(connection, family, floor), None
    )


def rescale(connection: sqlite3.Connection, family: str, floor: Floor, width_m: float) -> Edit:
    """Tapped points stay on the picture, so their metres change. Coordinates that were sent stay as they are."""
    old, tapped = _plan(connection, family, floor), edits.count_on_floor(connection, family, floor)[2]
    words = f"Make the plan of {floor_name(floor)} {width_m:.4g} m wide, from {old.width_m:.4g} m."
    edit = _changing(
        f"{words} Tapped points stay where they were tapped.", tapped, floor, old, old._replace(width_m=width_m)
    )
    scaling, factor = ("scale", floor, old.left_m, old.bottom_m), width_m / old.width_m
    steps, undo = [*edit.steps, (*scaling, factor)], [*edit.undo, (*scaling, 1 / factor)]
    return Edit("scale", edit.words, tapped, steps, undo)


class Match(NamedTuple):
    """A position in metres, and where on the picture it belongs, in the metres that the picture has now."""

    position: complex
    on_picture: complex


def line_up(connection: sqlite3.Connection, family: str, floor: Floor, first: Match, second: Match) -> Edit:
    """Shift, turn and scale the picture beneath the points, which keep their metres."""
    old = _plan(connection, family, floor)
    if first.position == second.position or first.on_picture == second.on_picture:
        raise Refusal("Lining up takes two different points, far apart.")
    factor = (second.position - first.position) / (second.on_picture - first.on_picture)
    corner = first.position + factor * (complex(old.left_m, old.bottom_m) - first.on_picture)
    new = old._replace(
        width_m=old.width_m * abs(factor), left_m=corner.real, bottom_m=corner.imag, turn=old.turn + cmath.phase(factor)
    )
    words = f"Line up the picture of {floor_name(floor)} with its points, which keep their coordinates."
    return _changing(words, edits.count_on_floor(connection, family, floor)[1], floor, old, new)


def rename_floor(connection: sqlite3.Connection, family: str, old: Floor, new: Floor) -> Edit:
    """It may merge two floors, if only one of them has a plan and positions."""
    known, (count, placed, _) = plans.of_family(connection, family), edits.count_on_floor(connection, family, old)
    there, placed_there, _ = edits.count_on_floor(connection, family, new)
    if old == new or not (count or old in known):
        raise Refusal("That is its name already." if old == new else "There is no such floor.")
    if (old in known or placed) and (new in known or placed_there):
        raise Refusal(f"There is {floor_name(new)} already, with its own positions: choose another name.", 409)
    if not new[1] and old in known and len(known) > 1:
        raise Refusal("With several plans, each needs a floor's name.")
    verb, towards = ("Merge", "into") if there or new in known else ("Rename", "to")
    others = edits.on_floor(connection, family, new), old in known
    words = f"{verb} {floor_name(old)} {towards} {floor_name(new)}."
    return Edit("floor", words, count, [("floor", old, new, *others)], [("floor", new, old, *others)])


def is_on_picture(plan: Plan, x: float, y: float) -> bool:
    across = (complex(x, y) - complex(plan.left_m, plan.bottom_m)) / cmath.rect(plan.width_m, plan.turn)
    return 0 <= across.real <= 1 and 0 <= across.imag <= plan.aspect
