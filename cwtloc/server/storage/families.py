"""Families, and how far their surveys have been trained on."""

import sqlite3
from typing import NamedTuple

from cwtloc.server.settings import MAX_FAMILIES, TOO_MANY_FAMILIES, Refusal
from cwtloc.server.storage import rows
from cwtloc.server.storage.rows import column


class FamilyRow(NamedTuple):
    """survey-3.sql explains the fields."""

    name: str
    revision: int = 0
    trained_revision: int = 0
    training_error: str | None = None
    imported_digest: str | None = None
    terms: str | None = None
    own_model: int | None = None
    chosen_model: int | None = None
    pinned: bool = False
    upkeep: int | None = None
    upkeep_ms: int = 0
    expired_edit: int = 0

    @property
    def serving(self) -> int | None:
        return self.chosen_model or self.own_model


def server_id(connection: sqlite3.Connection) -> str:
    return column(connection, "SELECT id FROM server")[0]


def every(connection: sqlite3.Connection) -> list[FamilyRow]:
    return [FamilyRow(*row) for row in connection.execute("SELECT * FROM families")]


def get(connection: sqlite3.Connection, family: str) -> FamilyRow:
    return FamilyRow(*connection.execute("SELECT * FROM families WHERE name = ?", (family,)).fetchone() or [family])


def add(connection: sqlite3.Connection, family: str) -> None:
    added = connection.execute("INSERT OR IGNORE INTO families (name) VALUES (?)", (family,)).rowcount
    if added and column(connection, "SELECT count(*) FROM families")[0] > MAX_FAMILIES:
        raise Refusal(TOO_MANY_FAMILIES, 429)


def note_change(connection: sqlite3.Connection, family: str) -> None:
    add(connection, family)
    connection.execute("UPDATE families SET revision = revision + 1 WHERE name = ?", (family,))


def update(connection: sqlite3.Connection, family: str, **values: object) -> None:
    """The keywords are fields of FamilyRow."""
    rows.update(connection, "families", "name", family, values)


def is_empty(connection: sqlite3.Connection, family: str) -> bool:
    """Whether it has no scans, plans or imported model."""
    query = """SELECT 1 FROM scans WHERE family = ?1 AND NOT deleted UNION ALL SELECT 1 FROM plans WHERE family = ?1
               UNION ALL SELECT 1 FROM models WHERE family = ?1 AND imported LIMIT 1"""
    return not column(connection, query, family)
