"""Version 2 stored the steps that undo an edit. Taking them, the newest first, shows the values that it changed."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

Values = dict[str, dict[Any, Any]]  # by field and key


def converted_edits(connection: sqlite3.Connection) -> dict[int, tuple[int, str, str]]:
    """By id: version 3's `last_scan`, `depends` and `changes`."""
    found, values = {}, dict[str, Values]()
    for number, family, made, undone, undo in connection.execute(
        "SELECT id, family, made, undone, undo FROM edits ORDER BY id DESC"
    ).fetchall():
        now = values[family] = values.get(family) or _values(connection, family)
        steps, changes = [] if undone else json.loads(undo), []
        for step in steps:
            for field, key, before in list(_undoing(now, *step)):
                changes.append((field, key, before, now[field].get(key)))
                now[field][key] = before
        earlier = "SELECT coalesce(max(id), 0) FROM scans WHERE family = ? AND arrived <= ?"
        floors = [step[1] for step in steps if step[0] == "plan" and len(steps) == 1]
        depends = {"floor": floors[0], "tapped": True} if floors else None
        last_scan = connection.execute(earlier, (family, made)).fetchone()[0]
        if any(step[0] in ("scale", "floor") for step in steps):  # these undos take today's later scans along
            last_scan, depends = max(now["room"], default=0), {"placed": True}
        found[number] = last_scan, json.dumps(depends), json.dumps([each for each in changes if each[2] != each[3]])
    return found


def _values(connection: sqlite3.Connection, family: str) -> Values:
    values: Values = defaultdict(dict)
    query = "SELECT scans.*, tapped FROM scans JOIN stretches ON stretch = stretches.id WHERE scans.family = ?"
    for scan in connection.execute(query, (family,)):
        for field in ("room", "deleted", "tapped"):
            values[field][scan["id"]] = scan[field]
        values["floor"][scan["id"]] = scan["building"] or "", scan["floor"] or ""
        values["position"][scan["id"]] = None if scan["x"] is None else (scan["x"], scan["y"])
    for _, building, floor, *plan in connection.execute("SELECT * FROM plans WHERE family = ?", (family,)):
        values["plan"][building, floor] = (*plan, 1, None)
    for (name,) in connection.execute("SELECT access_point FROM excluded WHERE family = ?", (family,)):
        values["excluded"][name] = True
    return values


def _undoing(now: Values, *step: Any) -> Iterator[tuple[str, Any, Any]]:
    """Each field, key and value that a step sets."""
    match step:
        case "deleted", ids, deleted:
            yield from (("deleted", scan, deleted) for scan in ids)
        case "room", ids, old, room:
            yield from (("room", scan, room) for scan in ids if now["room"].get(scan) == old)
        case "room's floor", ids, floor:
            yield from (("floor", scan, tuple(floor)) for scan in ids)
        case "excluded", name, excluded:
            yield "excluded", name, excluded or None
        case "plan", floor, plan:
            yield "plan", tuple(floor), plan and (*plan, 1, None)
        case "scale", floor, x, y, factor:
            for scan, at in now["position"].items():
                if at and now["tapped"][scan] and now["floor"][scan] == tuple(floor):
                    yield "position", scan, (x + (at[0] - x) * factor, y + (at[1] - y) * factor)
        case "floor", old, new, others, has_plan:
            moved = {scan for scan, floor in now["floor"].items() if floor == tuple(old)} - set(others)
            yield from (("floor", scan, tuple(new)) for scan in sorted(moved))
            if has_plan:
                yield from (("plan", tuple(new), now["plan"].get(tuple(old))), ("plan", tuple(old), None))
