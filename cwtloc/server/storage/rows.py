"""What every part of the storage shares."""

import hashlib
import json
import secrets
import sqlite3
from collections.abc import Collection, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

SURVEY, HISTORY, MODELS = "cwtloc.sqlite", "history.sqlite", "models"
RECEIVERS = "receivers"  # the kind of sensor in a scan that is made of what fixed receivers heard
KEPT, HELD = "kept", "held"  # a recording's verdict
IS_HELD = f"(verdict IS '{HELD}' OR verdict IS NULL AND sounds_like IS NOT NULL)"
TAKEN_MS = "coalesce(nullif(time_ms, 0), CAST(1000 * arrived AS INTEGER))"  # of a scan whose clock may be unknown
ERASED = "erased "  # and its number, for a device without a name


def connect(path: Path | str) -> sqlite3.Connection:
    # Each number of rows written together is a statement of its own, so few are kept compiled.
    connection = sqlite3.connect(path, isolation_level=None, check_same_thread=False, cached_statements=32)
    connection.row_factory = sqlite3.Row
    return connection


def rows(connection: sqlite3.Connection, query: str, *values: object) -> list[dict[str, Any]]:
    return [dict(row) for row in connection.execute(query, values)]


def column(connection: sqlite3.Connection, query: str, *values: object) -> list[Any]:
    return [row[0] for row in connection.execute(query, values)]


def insert(connection: sqlite3.Connection, statement: str, values: Sequence[Sequence[object]], slots: str = "") -> None:
    """All rows in one statement. After each, the writer has to win Python's lock back from a busy event loop."""
    if values:
        slots = slots or ", ".join("?" * len(values[0]))
        connection.execute(f"{statement} VALUES {', '.join([f'({slots})'] * len(values))}", [*chain(*values)])


def update(connection: sqlite3.Connection, table: str, key: str, row: object, values: Mapping[str, object]) -> None:
    assignments = ", ".join(f"{name} = ?" for name in values)
    connection.execute(f"UPDATE {table} SET {assignments} WHERE {key} = ?", (*values.values(), row))


def compact(content: object) -> str:
    return json.dumps(content, sort_keys=True, separators=(",", ":"))


def frozen(content: Any) -> Any:
    """What JSON gave, with tuples for its lists, so that it compares equal to what was stored."""
    return tuple(map(frozen, content)) if isinstance(content, list) else content


def hashed(*parts: object) -> int:
    return int.from_bytes(hashlib.sha1(repr(parts).encode()).digest()[:7])


def main_readings(sensors: Mapping[str, Mapping[str, float]]) -> Mapping[str, float]:
    return sensors.get(RECEIVERS) or sensors["wifi"] or sensors["bluetooth"]


def heard_hash(sensors: Mapping[str, Mapping[str, float]]) -> int:
    """Equal for a scan and its repeat, which a throttled phone sends without Bluetooth."""
    return hashed(sorted((name, float(dbm)) for name, dbm in main_readings(sensors).items()))


def new_device_id(taken: Collection[int]) -> int:
    """Random, so that a new device never inherits the surveyed scans of an erased one."""
    while (number := secrets.randbits(31)) in taken:
        pass
    return number
