"""The owner's edits to scans, rooms and floors. Each function only says what to change, so the page can ask first."""

from collections.abc import Callable, Iterable
from typing import Any

from cwtloc.server.settings import Refusal
from cwtloc.server.storage.edits import Edit
from cwtloc.server.storage.labels import Label, Labels
from cwtloc.server.storage.plans import Floor
from cwtloc.server.storage.rows import KEPT
from cwtloc.survey.places import place_name
from cwtloc.text import listed, quoted

UNNAMED = ("", "")


def floor_name(floor: Floor) -> str:
    return place_name({"building": floor[0] or None, "floor": floor[1] or None}) if any(floor) else "the unnamed floor"


def count(scans: Iterable[Label]) -> int:
    return sum(not scan.deleted for scan in scans)


def _setting(scans: Iterable[Label], value: object) -> dict[int, object]:
    return {scan.id: value for scan in scans}


def _in_room(labels: Labels, room: str, floor: Floor) -> list[Label]:
    """FIND3's labels have no floor. As in training, they belong to the room's only one."""
    named = [scan for scan in labels.scans.values() if scan.room == room]
    is_only = all(scan.deleted or scan.floor in (floor, UNNAMED) for scan in named)
    return [scan for scan in named if scan.floor == floor or (is_only and scan.floor == UNNAMED)]


def _matching(labels: Labels, matches: Callable[[Label], bool]) -> list[Label]:
    if not (scans := list(filter(matches, labels.in_use()))):
        raise Refusal("No scan of the survey matches that.", 404)
    return scans


def _deleting(scans: list[Label], what: str) -> Edit:
    rooms = sorted({scan.room for scan in scans if scan.room})
    return Edit(
        f"Delete {what}{f' in {listed(rooms, 4)}' * bool(rooms)}.", len(scans), {"deleted": _setting(scans, True)}
    )


def delete_recording(labels: Labels, recording: int) -> Edit:
    return _deleting(_matching(labels, lambda scan: scan.recording == recording), "a recording")


def delete_period(labels: Labels, device: int, from_ms: int, to_ms: int) -> Edit:
    scans = _matching(labels, lambda scan: scan.device == device and from_ms <= scan.taken_ms <= to_ms)
    return _deleting(scans, "one device's scans of that period")


def delete_room(labels: Labels, room: str, floor: Floor) -> Edit:
    return _deleting(_matching(labels, set(_in_room(labels, room, floor)).__contains__), "all scans")


def keep_recording(labels: Labels, recording: int, room: str | None, floor: Floor) -> Edit:
    """Use one that is held, under its own label or else as `room`."""
    scans, kept = _matching(labels, lambda scan: scan.recording == recording), {"verdict": {recording: KEPT}}
    own = quoted(scans[0].room or "positions")
    if room is None:
        return Edit(f"Keep a recording as {own}.", len(scans), kept)
    if any(scan.placed and scan.floor != floor for scan in scans):
        raise Refusal("Its positions belong to another floor's plan: keep it or delete it.")
    values = kept | {"room": _setting(scans, room), "floor": _setting(scans, floor)}
    return Edit(f"Move a recording from {own} to {quoted(room)}.", len(scans), values)


def rename_room(labels: Labels, room: str, floor: Floor, name: str, new: Floor) -> Edit:
    """And move it to the floor `new`, if that is another."""
    if not count(scans := _in_room(labels, room, floor)):
        raise Refusal(f"No stored scan is in {quoted(room)}.", 404)
    if (name, new) == (room, floor):
        raise Refusal("That is its name already. Names are kept in lower case.")
    merges = count(set(_in_room(labels, name, new)) - set(scans))
    values: dict[str, dict] = {"room": _setting(scans, name)}
    standing = {
        key: each for key, each in labels.receivers.items() if each.room == room and each.floor in (floor, UNNAMED)
    }
    values["receiver"] = {key: each._replace(room=name) for key, each in standing.items()}
    words = f"{'Merge' if merges else 'Rename'} the room {quoted(room)} {'into' if merges else 'to'} {quoted(name)}"
    if new != floor:
        if any(scan.placed for scan in scans):
            raise Refusal("Its positions belong to this floor's plan: delete it, and record it on the right floor.")
        values["floor"] = _setting(scans, new)
        words = f"{words if merges or name != room else f'Put the room {quoted(room)}'} on {floor_name(new)}"
    return Edit(f"{words}.", count(scans), values, None if merges else {"room": name})


def rename_floor(labels: Labels, old: Floor, new: Floor) -> Edit:
    """It may merge two floors, if only one of them has a plan and positions."""
    scans, there = ([scan for scan in labels.scans.values() if scan.floor == each] for each in (old, new))
    if old == new or not (count(scans) or old in labels.plans):
        raise Refusal("That is its name already." if old == new else "There is no such floor.")
    if {old, new} <= {scan.floor for scan in labels.in_use() if scan.placed} | labels.plans.keys():
        raise Refusal(f"There is {floor_name(new)} already, with its own positions: choose another name.", 409)
    merges, plan = count(there) or new in labels.plans, labels.plans.get(old)
    words = f"{'Merge' if merges else 'Rename'} {floor_name(old)} {'into' if merges else 'to'} {floor_name(new)}."
    values: dict[str, dict] = {"floor": _setting(scans, new), "plan": {old: None, new: plan} if plan else {}}
    values["receiver"] = {key: each._replace(floor=new) for key, each in labels.receivers.items() if each.floor == old}
    depends = {"floor": new} if not merges else {"floor": new, "placed": True} if plan else None
    return Edit(words, count(scans), values, depends)


def change_receiver(labels: Labels, receiver: str, changes: dict[str, Any] | None) -> Edit:
    """`changes` are fields of its placement. Without any, it is forgotten until it is heard again."""
    if not (old := labels.receivers.get(receiver)):
        raise Refusal("There is no such receiver.", 404)
    new, which = None if changes is None else old._replace(**changes), f"the receiver {quoted(old.name)}"
    words = (
        f"Forget {which}."
        if not new
        else f"Put {which} in {quoted(new.room)}."
        if new.room != old.room
        else f"Place {which}."
    )
    return Edit(words, 0, {"receiver": {receiver: new}})


def exclude(labels: Labels, name: str, excluded: bool, hearing: int) -> Edit:
    """`hearing` is how many scans hear the AP."""
    if excluded and not hearing:
        raise Refusal(f"No scan of the survey hears {quoted(name)}: choose an access point from the list.", 404)
    if excluded == bool(labels.value("excluded", name)):
        raise Refusal(f"That access point is {'left out' if excluded else 'in use'} already.")
    words = f"Leave out the access point {name}." if excluded else f"Use the access point {name} again."
    return Edit(words, hearing, {"excluded": {name: excluded or None}})
