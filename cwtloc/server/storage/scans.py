"""The survey: labelled scans, in recordings. A deleted scan is only marked, until its undo expires."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from cwtloc.server.storage import families
from cwtloc.server.storage.rows import ERASED, IS_HELD, KEPT, column, compact, hashed, heard_hash, rows
from cwtloc.survey.scan import Scan

PLACE_FIELDS = ("room", "x", "y", "floor", "building")
RECORDING = "recording"
GAP_MS = 5 * 60 * 1000  # that ends a recording; a throttled phone pauses for two minutes


class Labelled(NamedTuple):
    """A scan on its way into the survey."""

    scan: Scan
    device: int
    time_ms: int
    arrived: float


def start_recording(
    connection: sqlite3.Connection,
    family: str,
    device: int,
    kind: str,
    place: dict[str, Any] | None = None,
    wanted: int | None = None,
) -> int:
    """With a place, the page records it."""
    tapped, verdict = kind in ("point", "walk", "check"), None if kind == "scanner" else KEPT
    values = family, device, kind, tapped, *((None,) * 3 if place is None else (compact(place), wanted, RECORDING))
    statement = "INSERT INTO recordings VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, NULL)"
    return connection.execute(statement, (*values, verdict)).lastrowid or 0


def end_recording(connection: sqlite3.Connection, recording: int, outcome: str) -> None:
    connection.execute("UPDATE recordings SET outcome = ? WHERE id = ?", (outcome, recording))


def last_recordings(connection: sqlite3.Connection, family: str) -> dict[int, dict[str, Any]]:
    """Those that the page made, by device, with how many scans each stored."""
    query = """SELECT id, device, kind, place, wanted, outcome,
                      (SELECT count(*) FROM scans WHERE family = ?1 AND recording = own.id AND NOT deleted) AS stored
               FROM recordings AS own
               WHERE id IN (SELECT max(id) FROM recordings WHERE family = ?1 AND place IS NOT NULL GROUP BY device)"""
    return {row.pop("device"): row | {"place": json.loads(row["place"])} for row in rows(connection, query, family)}


def set_sounds_like(connection: sqlite3.Connection, family: str, rooms: dict[int, dict[str, str]]) -> None:
    """By recording, for all that are held."""
    connection.execute("UPDATE recordings SET sounds_like = NULL WHERE family = ? AND sounds_like NOTNULL", (family,))
    values = [(compact(room), recording) for recording, room in rooms.items()]
    connection.executemany("UPDATE recordings SET sounds_like = ? WHERE id = ?", values)


def add(connection: sqlite3.Connection, recording: int, scans: Sequence[Labelled], deleted: bool = False) -> list[int]:
    ids = []
    for scan, device, time_ms, arrived in scans:
        labels = scan.family, device, recording, time_ms, arrived, *map(scan.place.get, PLACE_FIELDS), deleted
        readings = heard_hash(scan.sensors), compact(scan.sensors), compact(scan.ages_s) if scan.ages_s else None
        ids.append(
            connection.execute(f"INSERT INTO scans VALUES (NULL{', ?' * 14})", (*labels, *readings)).lastrowid or 0
        )
        families.note_change(connection, scan.family)
    return ids


def has(connection: sqlite3.Connection, labelled: Labelled) -> bool:
    """A sender may always retry. Only a scan that was deleted can come again, under another name."""
    query = "SELECT 1 FROM scans WHERE device = ? AND time_ms = ? AND sensors = ? AND (NOT deleted OR room IS ?)"
    scan, device, time_ms, _ = labelled
    return bool(column(connection, query, device, time_ms, compact(scan.sensors), scan.place.get("room")))


def add_sent(connection: sqlite3.Connection, labelled: Labelled, by_owner: bool) -> None:
    """A scan that came with its label. It joins the recording of its device's scan just before or after it, if it can.

    A scanner's recording that the owner has kept takes no more, or they would be used without being judged.
    """
    (scan, device, time_ms, _), kind = labelled, "owner" if by_owner else "scanner"
    if has(connection, labelled):
        return
    # A dump may interleave two rooms, but a scanner that comes back to a label starts afresh, to be judged alone.
    own = f"SELECT id FROM scans WHERE device = ?1 AND NOT deleted{' AND room IS ?5' * by_owner} AND time_ms BETWEEN"
    before = f"({own} ?2 - ?3 AND ?2 ORDER BY time_ms DESC, id DESC LIMIT 1)"
    query = f"""SELECT recording FROM scans JOIN recordings ON recording = recordings.id
                WHERE scans.id IN ({before}, ({own} ?2 + 1 AND ?2 + ?3 ORDER BY time_ms LIMIT 1)) AND NOT tapped
                  AND kind = ?4 AND (kind = 'owner' OR verdict IS NULL) AND (room, floor, building) IS (?5, ?6, ?7)"""
    found = column(
        connection, query, device, time_ms, GAP_MS, kind, *map(scan.place.get, ("room", "floor", "building"))
    )
    add(connection, found[0] if found else start_recording(connection, scan.family, device, kind), [labelled])


def take_back(connection: sqlite3.Connection, family: str, ids: Iterable[int]) -> None:
    """Scans of a walk that will be placed again."""
    connection.executemany("DELETE FROM scans WHERE id = ?", [(each,) for each in ids])
    families.note_change(connection, family)


def surveyors(connection: sqlite3.Connection) -> set[int]:
    return set(column(connection, "SELECT DISTINCT device FROM recordings"))


def identity(family: str, time_ms: int, sensors: str) -> int:
    """Without the label or the device, so that neither renaming nor erasing makes a scan new."""
    return hashed(family, time_ms, sensors)


def identities(connection: sqlite3.Connection) -> Counter[int]:
    """Of deleted scans too."""
    return Counter(identity(*row) for row in connection.execute("SELECT family, time_ms, sensors FROM scans"))


def forget(connection: sqlite3.Connection, identity: int) -> None:
    """So that no import adds that scan again."""
    connection.execute("INSERT OR IGNORE INTO forgotten VALUES (?)", (identity,))


def is_forgotten(connection: sqlite3.Connection, identity: int) -> bool:
    return bool(column(connection, "SELECT 1 FROM forgotten WHERE digest = ?", identity))


def is_new_import(connection: sqlite3.Connection, digest: str) -> bool:
    return bool(connection.execute("INSERT OR IGNORE INTO imports VALUES (?)", (digest,)).rowcount)


def page(connection: sqlite3.Connection, family: str, after: int = 0, most: int = -1) -> list[sqlite3.Row]:
    """The scans that are not deleted, in their order, each with its recording's `verdict` and `is_held`."""
    query = f"""SELECT scans.*, verdict, {IS_HELD} AS is_held FROM scans CROSS JOIN recordings
                WHERE recording = recordings.id AND +scans.family = ? AND scans.id > ? AND NOT deleted
                ORDER BY scans.id LIMIT ?"""
    return connection.execute(query, (family, after, most)).fetchall()


def find3_page(
    connection: sqlite3.Connection, family: str, names: dict[int, str], after: int, most: int
) -> tuple[int | None, str | None]:
    """The last id of some scans, and those in FIND3's shape with `place` added. SQLite writes it, not Python."""
    query = """
        SELECT max(id), group_concat(json_patch(
            json_object('t', time_ms, 'f', family, 'd', coalesce(json_extract(?4, '$."' || device || '"'),
                        ?5 || device), 's', json(sensors), 'gps', json_object()),
            json_object('l', room, 'place', CASE WHEN coalesce(x, floor, building) IS NOT NULL
                THEN json_object('x', x, 'y', y, 'floor', floor, 'building', building) END)), ',' || char(10))
        FROM (SELECT * FROM scans WHERE +family = ?1 AND id > ?2 AND NOT deleted ORDER BY id LIMIT ?3)"""
    return connection.execute(query, (family, after, most, json.dumps(names), ERASED)).fetchone()[:]


def excluded(connection: sqlite3.Connection, family: str) -> list[str]:
    return column(connection, "SELECT access_point FROM excluded WHERE family = ? ORDER BY 1", family)


def count_hearing(connection: sqlite3.Connection, family: str, access_point: str) -> int:
    query = "SELECT count(*) FROM scans WHERE family = ? AND NOT deleted AND instr(sensors, ?)"
    return column(connection, query, family, f"{compact(access_point)}:-")[0]


def last(connection: sqlite3.Connection) -> int:
    return column(connection, "SELECT coalesce(max(id), 0) FROM scans")[0]


def has_rooms(connection: sqlite3.Connection, family: str) -> bool:
    query = "SELECT 1 FROM scans WHERE family = ? AND room IS NOT NULL AND NOT deleted LIMIT 1"
    return bool(column(connection, query, family))
