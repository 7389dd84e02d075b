"""What the page shows of a survey. Each reads all of a family's scans, so callers keep the result."""

import json
import sqlite3
from typing import Any

from cwtloc.server.storage.rows import IS_HELD, RECEIVERS, TAKEN_MS, column, rows

MOST_POINTS = 3000


def recordings(connection: sqlite3.Connection, family: str) -> list[dict[str, Any]]:
    """The newest first. A clock that is unknown counts as the time of arrival."""
    query = f"""
        SELECT totals.*, {IS_HELD} AS is_held, sounds_like FROM (
            SELECT recording AS id, device, room, coalesce(floor, '') AS floor, coalesce(building, '') AS building,
                   count(*) AS scans, count(DISTINCT heard) AS fresh, count(x) AS placed,
                   max(instr(sensors, '"{RECEIVERS}":')) > 0 AS by_receivers,
                   min({TAKEN_MS}) AS from_ms, max({TAKEN_MS}) AS to_ms
            FROM scans WHERE family = ? AND NOT deleted GROUP BY recording) AS totals
        JOIN recordings USING (id) ORDER BY id DESC"""
    found = rows(connection, query, family)
    return [each | {"sounds_like": json.loads(each["sounds_like"] or "null")} for each in found]


def count_deleted(connection: sqlite3.Connection, family: str) -> int:
    return column(connection, "SELECT count(*) FROM scans WHERE family = ? AND deleted", family)[0]


def points(connection: sqlite3.Connection, family: str) -> list[dict[str, Any]]:
    """The recorded positions, merged on a grid that is coarse enough to draw them all."""
    query = """SELECT avg(x) AS x, avg(y) AS y, room, coalesce(floor, '') AS floor,
                      coalesce(building, '') AS building
               FROM scans WHERE family = ?1 AND NOT deleted AND x IS NOT NULL
               GROUP BY building, floor, room, round(x / ?2), round(y / ?2) LIMIT ?3"""
    for grid_m in (0.25, 1, 3, 10, 1e3):
        if len(found := rows(connection, query, family, grid_m, MOST_POINTS + 1)) <= MOST_POINTS:
            break
    return found[:MOST_POINTS]
