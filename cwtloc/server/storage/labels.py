"""All of a family's survey that an edit can change, as values by field and key."""

import json
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from cwtloc.server.storage import families, plans, receivers, scans
from cwtloc.server.storage.plans import Floor, Plan
from cwtloc.server.storage.receivers import Placement
from cwtloc.server.storage.rows import TAKEN_MS

Change = tuple[str, Any, Any, Any]  # a field, a key, and the values before and after
SCAN_FIELDS = ("room", "floor", "position", "deleted")
_SETTING = {  # ?1 is the family and ?2 the key
    "room": "scans SET room = ?3",
    "floor": "scans SET building = nullif(?3, ''), floor = nullif(?4, '')",
    "position": "scans SET x = ?3, y = ?4",
    "deleted": "scans SET deleted = ?3",
    "verdict": "recordings SET verdict = ?3",
    "undone": "edits SET undone = ?3",
}


class Label(NamedTuple):
    """One scan's. `tapped` says that its position belongs to the plan's picture."""

    id: int
    device: int
    recording: int
    taken_ms: int
    tapped: bool
    room: str | None
    deleted: bool
    floor: Floor
    position: tuple[float, float] | None

    @property
    def placed(self) -> bool:
        return self.position is not None


@dataclass(frozen=True)
class Labels:
    """`scans` has the deleted ones too, since one that comes back must have the present names."""

    scans: dict[int, Label]
    plans: dict[Floor, Plan]
    receivers: dict[str, Placement]
    others: dict[str, dict[Any, Any]]

    def exists(self, field: str, key: Any) -> bool:
        """Scans can be purged, and recordings and edits with them."""
        return key in self.scans if field in SCAN_FIELDS else field not in _SETTING or key in self.others[field]

    def value(self, field: str, key: Any) -> Any:
        if field in SCAN_FIELDS:
            return getattr(self.scans[key], field)
        values: dict[str, dict[Any, Any]] = {"plan": self.plans, "receiver": self.receivers, **self.others}
        return values[field].get(key)

    def in_use(self) -> list[Label]:
        return [scan for scan in self.scans.values() if not scan.deleted]


def read(connection: sqlite3.Connection, family: str) -> Labels:
    query = f"""SELECT scans.id, scans.device, recording, {TAKEN_MS}, tapped AND x IS NOT NULL, room, deleted,
                       coalesce(building, ''), coalesce(floor, ''), x, y
                FROM scans JOIN recordings ON recording = recordings.id WHERE scans.family = ?"""
    found = {
        row[0]: Label._make((*row[:7], row[7:9], None if row[9] is None else row[9:]))
        for row in connection.execute(query, (family,))
    }
    others = {
        field: dict(map(tuple, connection.execute(f"SELECT id, {field} FROM {table} WHERE family = ?", (family,))))
        for field, table in (("verdict", "recordings"), ("undone", "edits"))
    }
    others["excluded"] = dict.fromkeys(scans.excluded(connection, family), True)
    others["upkeep"] = {None: families.get(connection, family).upkeep}
    return Labels(found, plans.of_family(connection, family), receivers.of_family(connection, family), others)


def write(connection: sqlite3.Connection, family: str, changes: Iterable[Change]) -> None:
    for field, key, _, value in changes:
        if field in _SETTING:
            values = value if isinstance(value, tuple) else (value,)
            connection.execute(f"UPDATE {_SETTING[field]} WHERE family = ?1 AND id = ?2", (family, key, *values))
        elif field == "plan":
            connection.execute("DELETE FROM plans WHERE family = ? AND building = ? AND floor = ?", (family, *key))
            if value:
                row = family, *key, *value[:-1], value[-1] and json.dumps(value[-1])
                connection.execute(f"INSERT INTO plans VALUES ({', '.join('?' * len(row))})", row)
        elif field == "receiver":
            receivers.save(connection, family, key, value)
        elif field == "excluded":
            adding = "INSERT INTO excluded VALUES (?, ?)"
            removing = "DELETE FROM excluded WHERE family = ? AND access_point = ?"
            connection.execute(adding if value else removing, (family, key))
        else:
            families.update(connection, family, upkeep=value)
