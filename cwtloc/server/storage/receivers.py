"""Fixed receivers, in the survey's database; and the devices that the owner picked, in the history's."""

import sqlite3
from typing import NamedTuple

from cwtloc.server.storage import families
from cwtloc.server.storage.plans import Floor


class Placement(NamedTuple):
    """survey-3.sql explains the fields."""

    name: str
    room: str
    floor: Floor = ("", "")
    position: tuple[float, float] | None = None


def of_family(connection: sqlite3.Connection, family: str) -> dict[str, Placement]:
    found = connection.execute("SELECT * FROM receivers WHERE family = ? ORDER BY id", (family,))
    return {
        row["id"]: Placement(row["name"], row["room"], row[4:6], None if row["x"] is None else row[6:]) for row in found
    }


def save(connection: sqlite3.Connection, family: str, receiver: str, placement: Placement | None) -> None:
    connection.execute("DELETE FROM receivers WHERE family = ? AND id = ?", (family, receiver))
    if placement:
        name, room, floor, position = placement
        row = family, receiver, name, room, *floor, *(position or (None, None))
        connection.execute("INSERT INTO receivers VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)


def set_names(connection: sqlite3.Connection, family: str, names: dict[str, str | None]) -> dict[str, Placement]:
    """Add receivers, or note their new names, which rename a room that has no recordings. Returns all of them."""
    families.add(connection, family)
    known = of_family(connection, family)
    for receiver, name in names.items():
        old = known.get(receiver, Placement(receiver, receiver))
        name = name or old.name
        recorded = connection.execute("SELECT 1 FROM scans WHERE family = ? AND room = ?", (family, old.room))
        room = name if old.room == old.name and not recorded.fetchone() else old.room
        save(connection, family, receiver, old._replace(name=name, room=room))
    return of_family(connection, family)


def followed(connection: sqlite3.Connection, family: str) -> dict[str, str]:
    """Names by digest."""
    return dict(map(tuple, connection.execute("SELECT digest, name FROM followed WHERE family = ?", (family,))))


def follow(connection: sqlite3.Connection, family: str, digest: str, name: str) -> None:
    connection.execute("INSERT OR REPLACE INTO followed VALUES (?, ?, ?)", (family, digest, name))


def unfollow(connection: sqlite3.Connection, family: str, name: str) -> None:
    connection.execute("DELETE FROM followed WHERE family = ? AND name = ?", (family, name))
