"""Scans that wait for a server, on disk so that they outlast the program."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

MOST_HELD = 50_000  # three days of scans
TURN_S = 60  # to wait for another `send`, which holds the outbox for up to ten seconds at a time


class Outbox:
    """One for each server, whatever its secret. Only the user can read it."""

    def __init__(self, folder: Path, server: str) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.path = folder / f"outbox-{hashlib.sha256(server.encode()).hexdigest()[:16]}.sqlite"
        self.path.touch(0o600)
        self._database = sqlite3.connect(self.path, isolation_level=None, timeout=TURN_S)
        self._database.execute("PRAGMA secure_delete = ON")
        self._database.execute("CREATE TABLE IF NOT EXISTS scans (id INTEGER PRIMARY KEY, labelled INT, body TEXT)")

    def __len__(self) -> int:
        return int(self._database.execute("SELECT count(*) FROM scans").fetchone()[0])

    def add(self, scan: dict[str, Any]) -> int:
        """Returns how many old scans made room for it. A labelled one never does."""
        number = self._database.execute(
            "INSERT INTO scans (labelled, body) VALUES (?, ?)", ("room" in scan, json.dumps(scan))
        ).lastrowid
        return self._database.execute(
            "DELETE FROM scans WHERE id <= ? - ? AND NOT labelled", (number, MOST_HELD)
        ).rowcount

    @contextmanager
    def oldest(self, after: int = 0) -> Iterator[tuple[int, dict[str, Any]] | None]:
        """A scan and its number. No other `send` can take it until the block ends."""
        self._database.execute("BEGIN IMMEDIATE")
        try:
            row = self._database.execute(
                "SELECT id, body FROM scans WHERE id > ? ORDER BY id LIMIT 1", (after,)
            ).fetchone()
            yield row and (row[0], json.loads(row[1]))
        finally:
            self._database.commit()

    def remove(self, number: int) -> None:
        self._database.execute("DELETE FROM scans WHERE id = ?", (number,))

    def close(self) -> None:
        self._database.close()
