"""Removing for good what no undo can bring back."""

import sqlite3

from cwtloc.server.storage import edits, families, models, scans
from cwtloc.server.storage.rows import column, compact

DAY_S = 86_400
DOUBT_S = 6 * 3600  # long enough for a clock to be set right by the network, or by its owner


def believed_time(connection: sqlite3.Connection, now: float, passed_s: float) -> float:
    """The time to expire by. A jump of over a day is believed only once the server has run with it for a while."""
    clock, doubted_s = connection.execute("SELECT clock, doubted_s FROM server").fetchone()
    if clock and now > clock + DAY_S and doubted_s < DOUBT_S:
        connection.execute("UPDATE server SET doubted_s = doubted_s + ?", (passed_s,))
        return clock
    if not clock or doubted_s or now > clock + 3600:  # seldom, to spare a memory card
        connection.execute("UPDATE server SET clock = max(coalesce(clock, 0), ?), doubted_s = 0", (now,))
    return now


def _undoable(connection: sqlite3.Connection, family: str) -> dict[int, int]:
    """By deleted scan, the newest edit that could bring it back; 0 if none could."""
    found = dict.fromkeys(column(connection, "SELECT id FROM scans WHERE family = ? AND deleted", family), 0)
    for entry in reversed(edits.since(connection, family) if found else []):
        found |= {key: entry.id for field, key, _, _ in entry.changes if field == "deleted" and key in found}
    return found


def last_deletion(connection: sqlite3.Connection, family: str) -> int:
    return max(_undoable(connection, family).values(), default=0)


def has_lost_scans(connection: sqlite3.Connection, family: str) -> bool:
    """Deleted ones that no undo can bring back."""
    return 0 in _undoable(connection, family).values()


def purge(connection: sqlite3.Connection, family: str, last_edit: int) -> list[tuple[int, str]]:
    """Drop the log up to an edit, and all that only it needed. Returns the removed scans' devices and readings."""
    connection.execute("DELETE FROM edits WHERE family = ? AND id <= ?", (family, last_edit))
    families.update(connection, family, expired_edit=max(last_edit, families.get(connection, family).expired_edit))
    lost = compact([scan for scan, edit in _undoable(connection, family).items() if not edit])
    doomed = "FROM scans WHERE id IN (SELECT value FROM json_each(?))"
    found = connection.execute(f"SELECT id, device, recording, time_ms, sensors {doomed}", (lost,)).fetchall()
    connection.execute(f"DELETE {doomed}", (lost,))
    for scan in found:
        scans.forget(connection, scans.identity(family, scan["time_ms"], scan["sensors"]))
    emptied = "id = ?2 AND NOT EXISTS (SELECT 1 FROM scans WHERE family = ?1 AND recording = ?2)"
    connection.executemany(f"DELETE FROM recordings WHERE {emptied}", {(family, scan["recording"]) for scan in found})
    models.remove_from_upkeeps(connection, {scan["id"] for scan in found})
    remove_unused(connection)
    return [(scan["device"], scan["sensors"]) for scan in found]


def remove_unused(connection: sqlite3.Connection) -> None:
    """The pictures and upkeeps that no plan, model or edit of any family has."""
    pictures = column(connection, "SELECT picture FROM plans")
    upkeeps = column(connection, "SELECT upkeep FROM families UNION SELECT upkeep FROM models")
    for family in families.every(connection):
        for field, _, *values in (change for entry in edits.since(connection, family.name) for change in entry.changes):
            pictures += [plan[0] for plan in values if field == "plan" and plan]
            upkeeps += values if field == "upkeep" else []
    for table, used in (("pictures", pictures), ("upkeeps", [*filter(None, upkeeps)])):
        connection.execute(f"DELETE FROM {table} WHERE id NOT IN (SELECT value FROM json_each(?))", (compact(used),))


def remove_family(connection: sqlite3.Connection, family: str) -> None:
    for table in ("scans", "recordings", "plans", "receivers", "excluded", "edits", "models"):
        connection.execute(f"DELETE FROM {table} WHERE family = ?", (family,))
    connection.execute("DELETE FROM families WHERE name = ?", (family,))
    remove_unused(connection)
