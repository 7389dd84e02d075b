"""The survey: labelled scans, in stretches. A deleted scan is only marked, so that it can come back."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from cwtloc.server.storage import families
from cwtloc.server.storage.rows import (
    ERASED,
    HARMLESS,
    HELD,
    UNJUDGED,
    VOUCHED,
    column,
    compact,
    hashed,
    heard_hash,
    rows,
)
from cwtloc.survey.scan import Scan

PLACE_FIELDS = ("room", "x", "y", "floor", "building")
RECORDING = "recording"
STRETCH_GAP_MS = 5 * 60 * 1000


class Labelled(NamedTuple):
    """A scan on its way into the survey."""

    scan: Scan
    device: int
    time_ms: int
    arrived: float


def start_stretch(
    connection: sqlite3.Connection,
    family: str,
    device: int,
    kind: str,
    tapped: bool = False,
    place: dict[str, Any] | None = None,
    wanted: int | None = None,
) -> int:
    """With a place, it is a recording."""
    values = family, device, kind, tapped, *((None,) * 3 if place is None else (compact(place), wanted, RECORDING))
    statement = (
        "INSERT INTO stretches (family, device, kind, tapped, place, wanted, outcome) VALUES (?, ?, ?, ?, ?, ?, ?)"
    )
    return connection.execute(statement, values).lastrowid or 0


def end_recording(connection: sqlite3.Connection, stretch: int, outcome: str) -> None:
    connection.execute("UPDATE stretches SET outcome = ? WHERE id = ?", (outcome, stretch))


def last_recordings(connection: sqlite3.Connection, family: str) -> dict[int, dict[str, Any]]:
    """By device, with how many scans each stored."""
    query = """SELECT id AS stretch, device, kind, place, wanted, outcome,
                      (SELECT count(*) FROM scans WHERE family = ?1 AND stretch = own.id AND NOT deleted) AS stored
               FROM stretches AS own
               WHERE id IN (SELECT max(id) FROM stretches WHERE family = ?1 AND place IS NOT NULL GROUP BY device)"""
    return {row.pop("device"): row | {"place": json.loads(row["place"])} for row in rows(connection, query, family)}


def add(connection: sqlite3.Connection, stretch: int, scans: Sequence[Labelled], by_owner: bool = True) -> list[int]:
    statement = f"""INSERT INTO scans (family, device, stretch, time_ms, arrived, {", ".join(PLACE_FIELDS)}, trust,
                    heard, sensors, ages) VALUES ({", ".join("?" * 14)})"""
    ids, trust = [], VOUCHED if by_owner else UNJUDGED
    for scan, device, time_ms, arrived in scans:
        labels = scan.family, device, stretch, time_ms, arrived, *map(scan.place.get, PLACE_FIELDS), trust
        readings = heard_hash(scan.sensors), compact(scan.sensors), compact(scan.ages_s) if scan.ages_s else None
        ids.append(connection.execute(statement, (*labels, *readings)).lastrowid or 0)
    if scans:
        families.note_change(connection, scans[0].scan.family, by_owner)
    return ids


def add_sent(connection: sqlite3.Connection, labelled: Labelled, by_owner: bool) -> None:
    """A scan that came with its label. It continues its device's last stretch if it can."""
    scan, kind = labelled.scan, "owner" if by_owner else "scanner"
    # A sender may always retry. Only a scan that was deleted can come again, under another name.
    same = "SELECT 1 FROM scans WHERE device = ? AND time_ms = ? AND sensors = ? AND (NOT deleted OR room IS ?)"
    if column(connection, same, labelled.device, labelled.time_ms, compact(scan.sensors), scan.place.get("room")):
        return
    query = """SELECT stretch FROM scans JOIN stretches ON stretch = stretches.id
               WHERE scans.id = (SELECT max(id) FROM scans WHERE device = ?) AND kind = ? AND NOT tapped AND NOT deleted
                 AND room IS ? AND floor IS ? AND building IS ? AND abs(time_ms - ?) <= ?"""
    names = map(scan.place.get, ("room", "floor", "building"))
    found = column(connection, query, labelled.device, kind, *names, labelled.time_ms, STRETCH_GAP_MS)
    stretch = found[0] if found else start_stretch(connection, scan.family, labelled.device, kind)
    add(connection, stretch, [labelled], by_owner)


def take_back(connection: sqlite3.Connection, family: str, ids: Iterable[int]) -> None:
    """Scans of a walk that will be placed again."""
    connection.executemany("DELETE FROM scans WHERE id = ?", [(each,) for each in ids])
    families.note_change(connection, family, True)


def surveyors(connection: sqlite3.Connection) -> set[int]:
    return set(column(connection, "SELECT DISTINCT device FROM stretches"))


def identity(family: str, time_ms: int, sensors: str) -> int:
    """Without the label or the device, so that neither renaming nor erasing makes a scan new."""
    return hashed(family, time_ms, sensors)


def identities(connection: sqlite3.Connection) -> Counter[int]:
    """Of deleted scans too."""
    return Counter(identity(*row) for row in connection.execute("SELECT family, time_ms, sensors FROM scans"))


def is_new_history(connection: sqlite3.Connection, digest: int) -> bool:
    return bool(connection.execute("INSERT OR IGNORE INTO imported_history VALUES (?)", (digest,)).rowcount)


def is_new_import(connection: sqlite3.Connection, digest: str) -> bool:
    return bool(connection.execute("INSERT OR IGNORE INTO imports VALUES (?)", (digest,)).rowcount)


def page(connection: sqlite3.Connection, family: str, after: int = 0, most: int = -1) -> list[sqlite3.Row]:
    """The scans that are not deleted, in their order."""
    query = "SELECT * FROM scans WHERE +family = ? AND id > ? AND NOT deleted ORDER BY id LIMIT ?"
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


def unused_trusts(connection: sqlite3.Connection, family: str) -> set[int]:
    """Which of HELD and UNJUDGED there are."""
    query = """SELECT DISTINCT trust FROM stretches JOIN scans ON scans.family = ?1 AND stretch = stretches.id
               WHERE stretches.family = ?1 AND kind = 'scanner' AND trust <= ?2 AND NOT deleted"""
    return set(column(connection, query, family, UNJUDGED))


def set_judged(connection: sqlite3.Connection, family: str, last_scan: int, is_harmless: bool) -> None:
    """For the stretches that had unjudged scans, since each is judged whole."""
    unused = "family = ?1 AND id <= ?2 AND NOT deleted AND trust <= ?3"
    judged = f"SELECT stretch FROM scans WHERE {unused} AND trust = ?3"
    values = family, last_scan, UNJUDGED, HARMLESS if is_harmless else HELD
    connection.execute(f"UPDATE scans SET trust = ?4 WHERE {unused} AND stretch IN ({judged})", values)


def vouch(connection: sqlite3.Connection, family: str, last_scan: int) -> None:
    statement = "UPDATE scans SET trust = ?3 WHERE family = ?1 AND id <= ?2 AND NOT deleted AND trust < ?3"
    connection.execute(statement, (family, last_scan, VOUCHED))


def judge_again(connection: sqlite3.Connection, family: str) -> None:
    connection.execute("UPDATE scans SET trust = ? WHERE family = ? AND trust = ?", (UNJUDGED, family, HELD))


def has_rooms(connection: sqlite3.Connection, family: str) -> bool:
    query = "SELECT 1 FROM scans WHERE family = ? AND room IS NOT NULL AND NOT deleted LIMIT 1"
    return bool(column(connection, query, family))
