"""Devices, their answers, and a sample of their scans."""

import json
import sqlite3
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from cwtloc.server.storage.rows import column, compact, insert, rows

SAMPLES_IN_AN_AREA, SAMPLE_BYTES = 150, 2_000_000  # the latter in a family
EXPIRED_PER_PASS = 2000
_DELETE_UNUSED_PLACES = "DELETE FROM places WHERE id NOT IN (SELECT place FROM answers)"
_ADD_SAMPLES = "INSERT INTO samples (family, device, area, time_ms, arrived, sensors)"


class DeviceRow(NamedTuple):
    id: int
    family: str
    name: str
    first_seen: float | None = None
    last_seen: float | None = None
    scan: str | None = None
    answer: str | None = None


class AnswerRow(NamedTuple):
    device: int
    time_ms: int
    names: str
    x_cm: int | None
    y_cm: int | None
    radius_cm: int | None
    percent: int


class Sample(NamedTuple):
    family: str
    device: int
    area: str | None
    time_ms: int
    arrived: float
    sensors: str


class Arrival(NamedTuple):
    device: DeviceRow
    answer: AnswerRow | None = None
    sample: Sample | None = None


def add_arrivals(connection: sqlite3.Connection, arrivals: list[Arrival]) -> None:
    answers = [each.answer for each in arrivals if each.answer]
    samples = [each.sample for each in arrivals if each.sample]
    insert(connection, "INSERT OR REPLACE INTO devices", [each.device for each in arrivals])
    insert(connection, "INSERT OR IGNORE INTO places (names)", list({(answer.names,) for answer in answers}))
    slots = "?, ?, (SELECT id FROM places WHERE names = ?), ?, ?, ?, ?"
    insert(connection, "INSERT OR IGNORE INTO answers", answers, slots)
    insert(connection, _ADD_SAMPLES, samples)
    for family, area in {(sample.family, sample.area) for sample in samples}:
        newest = "SELECT id FROM samples WHERE family = ? AND area = ? ORDER BY id DESC LIMIT -1 OFFSET ?"
        connection.execute(f"DELETE FROM samples WHERE id IN ({newest})", (family, area, SAMPLES_IN_AN_AREA))


def add_imported(connection: sqlite3.Connection, named: Iterable[DeviceRow], samples: Iterable[Sample]) -> None:
    connection.executemany("INSERT OR IGNORE INTO devices VALUES (?, ?, ?, ?, ?, ?, ?)", named)
    connection.executemany(f"{_ADD_SAMPLES} VALUES (?, ?, ?, ?, ?, ?)", samples)


def devices(connection: sqlite3.Connection) -> list[DeviceRow]:
    return [DeviceRow(*row) for row in connection.execute("SELECT * FROM devices")]


def answers(connection: sqlite3.Connection, device: int, span_ms: tuple[int, int], most: int) -> list[dict[str, Any]]:
    """Positions are metres on the plan."""
    query = """SELECT time_ms AS time, names, x_cm / 100.0 AS x, y_cm / 100.0 AS y, radius_cm / 100.0 AS radius_m,
                      percent / 100.0 AS confidence
               FROM answers JOIN places ON place = id WHERE device = ? AND time_ms BETWEEN ? AND ?
               ORDER BY time_ms LIMIT ?"""
    return list(map(_named, rows(connection, query, device, *span_ms, most)))


def stays(connection: sqlite3.Connection, device: int, since_ms: int, gap_ms: int) -> list[dict[str, Any]]:
    """Runs of answers at one place, with no silence longer than the gap."""
    query = """
        SELECT from_ms, coalesce(
                   CASE WHEN lead(from_ms - before_ms) OVER later <= ?3 THEN lead(from_ms) OVER later END,
                   lead(before_ms) OVER later, (SELECT max(time_ms) FROM answers WHERE device = ?1)) AS to_ms, names
        FROM (SELECT time_ms AS from_ms, place, lag(time_ms) OVER own AS before_ms, lag(place) OVER own AS before
              FROM answers WHERE device = ?1 AND time_ms >= ?2 WINDOW own AS (ORDER BY time_ms))
        JOIN places ON place = id WHERE place IS NOT before OR from_ms - before_ms > ?3
        WINDOW later AS (ORDER BY from_ms) ORDER BY from_ms"""
    return list(map(_named, rows(connection, query, device, since_ms, gap_ms)))


def _named(row: dict[str, Any]) -> dict[str, Any]:
    return row | dict(zip(("location", "floor", "building"), json.loads(row.pop("names")), strict=True))


def amounts(connection: sqlite3.Connection, device: int) -> tuple[int, int]:
    """How many answers are kept of a device, and how many scans."""
    counts = "SELECT (SELECT count(*) FROM answers WHERE device = ?1), (SELECT count(*) FROM samples WHERE device = ?1)"
    return connection.execute(f"{counts} + (SELECT count(*) FROM checks WHERE device = ?1)", (device,)).fetchone()[:]


def recent_samples(connection: sqlite3.Connection, family: str, after_ms: int, span_ms: int) -> list[Sample]:
    """Those of the last span that has any."""
    query = """SELECT family, device, area, time_ms, arrived, sensors FROM samples
               WHERE family = ?1 AND time_ms > max(?2, (SELECT max(time_ms) FROM samples WHERE family = ?1) - ?3)
               ORDER BY id DESC LIMIT 5000"""
    return [Sample(*row) for row in connection.execute(query, (family, after_ms, span_ms))]


def sample_counts(connection: sqlite3.Connection) -> dict[str, int]:
    return dict(map(tuple, connection.execute("SELECT family, count(*) FROM samples GROUP BY family")))


def delete_device(connection: sqlite3.Connection, device: int) -> None:
    for table in ("answers", "samples", "checks"):
        connection.execute(f"DELETE FROM {table} WHERE device = ?", (device,))
    connection.execute("DELETE FROM devices WHERE id = ?", (device,))
    connection.execute(_DELETE_UNUSED_PLACES)


def delete_copies(connection: sqlite3.Connection, scans: Collection[tuple[int, str]]) -> None:
    """Of scans that have left the survey, given by their devices and readings."""
    for table in ("checks", "samples"):
        readings = "json_extract(scan, '$.sensors')" if table == "checks" else "sensors"
        for number, device, sensors in connection.execute(f"SELECT id, device, {readings} FROM {table}").fetchall():
            if (device, compact(json.loads(sensors))) in scans:
                connection.execute(f"DELETE FROM {table} WHERE id = ?", (number,))


def expire(connection: sqlite3.Connection, before: float) -> int:
    """Delete some of what is older than a time. Returns how many rows changed."""
    start = connection.total_changes
    oldest = "SELECT id FROM devices WHERE (SELECT min(time_ms) FROM answers WHERE device = id) < ?"
    for device in column(connection, oldest, 1000 * before):
        some = "SELECT time_ms FROM answers WHERE device = ?1 AND time_ms < ?2 LIMIT ?3"
        values = device, 1000 * before, EXPIRED_PER_PASS
        connection.execute(f"DELETE FROM answers WHERE device = ?1 AND time_ms IN ({some})", values)
        if connection.total_changes - start >= EXPIRED_PER_PASS:
            break
    for statement in (
        f"DELETE FROM samples WHERE id IN (SELECT id FROM samples WHERE arrived < ? LIMIT {EXPIRED_PER_PASS})",
        "DELETE FROM checks WHERE arrived < ?",
        "UPDATE devices SET first_seen = NULL, last_seen = NULL, scan = NULL, answer = NULL WHERE last_seen < ?",
    ):
        connection.execute(statement, (before,))
    return connection.total_changes - start


def trim_samples(connection: sqlite3.Connection) -> None:
    """Keep each family's within their bytes. The oldest of the fullest areas go first."""
    query = """
        DELETE FROM samples WHERE id IN (SELECT id FROM (
            SELECT id, sum(bytes) OVER (PARTITION BY family ORDER BY age, id DESC) AS so_far FROM (
                SELECT id, family, length(sensors) + 100 AS bytes,
                       row_number() OVER (PARTITION BY family, area ORDER BY id DESC) AS age
                FROM samples WHERE area IS NOT NULL)) WHERE so_far > ?)"""
    connection.execute(query, (SAMPLE_BYTES,))


def delete_unused_names(connection: sqlite3.Connection, in_use: Collection[int]) -> list[int]:
    """Of devices that have no history left. Returns their numbers."""
    query = """SELECT id FROM devices WHERE scan IS NULL AND id NOT IN (SELECT device FROM samples)
               AND id NOT IN (SELECT device FROM checks)
               AND NOT EXISTS (SELECT 1 FROM answers WHERE device = devices.id)"""
    unused = [device for device in column(connection, query) if device not in in_use]
    connection.executemany("DELETE FROM devices WHERE id = ?", [(device,) for device in unused])
    if unused:
        connection.execute(_DELETE_UNUSED_PLACES)
    return unused
