"""The SQLite database: one writer that commits in groups, and readers beside it."""

import asyncio
import sqlite3
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any, Generic, TypeVar

from cwtloc.errors import UserError
from cwtloc.server.settings import Refusal
from cwtloc.server.worker import GroupWorker

SCHEMA_VERSION = 1
T = TypeVar("T")
Work = Callable[[sqlite3.Connection], T]
MOST_ROWS_TOGETHER = 1000  # SQLite takes 32,766 values in a statement


@dataclass(frozen=True)
class RowWrite(Generic[T]):
    """Work whose row is written together with those of the writes waiting beside it.

    After each statement the writer has to win Python's lock back from a busy event loop. With
    statements for every row, a short queue would feed itself into a long one.
    """

    write_rows: Callable[[sqlite3.Connection, list[T]], None]
    row: T

    def __call__(self, connection: sqlite3.Connection) -> None:
        self.write_rows(connection, [self.row])


def _perform(connection: sqlite3.Connection, group: list[Work[Any]]) -> list[Any]:
    results: list[Any] = []
    for write_rows, works in groupby(group, lambda work: work.write_rows if isinstance(work, RowWrite) else None):
        if write_rows is None:
            results += [work(connection) for work in works]
        else:
            rows = [work.row for work in works if isinstance(work, RowWrite)]
            write_rows(connection, rows)
            results += [None] * len(rows)
    return results


class Database:
    """A write returns only once it is on disk. Writes that wait meanwhile share the next commit."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self._connection = self.connect()
            version = self._connection.execute("PRAGMA user_version").fetchone()[0]
            if version > SCHEMA_VERSION:
                raise UserError(f"{path} has schema version {version}, from a newer cwtloc: upgrade cwtloc.")
            # secure_delete overwrites expired whereabouts instead of leaving them in free pages.
            self._connection.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON")
            if version == 0:
                schema = Path(__file__).with_name("schema.sql").read_text()
                self._connection.executescript(f"BEGIN; {schema}; PRAGMA user_version={SCHEMA_VERSION}; COMMIT")
        except sqlite3.DatabaseError as error:
            raise UserError(
                f"Cannot open {path} ({error}): free some disk space, or restore it from a backup."
            ) from error
        self._writer = GroupWorker(self._commit, MOST_ROWS_TOGETHER)

    def connect(self) -> sqlite3.Connection:
        # Each number of rows written together is a statement of its own, so few are kept compiled.
        connection = sqlite3.connect(self.path, isolation_level=None, check_same_thread=False, cached_statements=16)
        connection.row_factory = sqlite3.Row
        return connection

    def read_now(self, work: Work[T]) -> T:
        with closing(self.connect()) as connection:
            connection.execute("BEGIN")  # one snapshot for all of its queries
            return work(connection)

    async def read(self, work: Work[T]) -> T:
        return await asyncio.to_thread(self.read_now, work)

    def write_now(self, work: Work[T]) -> T:
        """One transaction, in this thread."""
        self._connection.execute("BEGIN IMMEDIATE")
        with self._connection:
            return work(self._connection)

    async def write(self, work: Work[T]) -> T:
        try:
            return await self._writer.do(work)
        except sqlite3.OperationalError as error:
            raise Refusal(f"Not stored: {error}. Check the free space on the server's disk.", 507) from error

    async def erase_traces(self) -> None:
        """Empty the write-ahead log, which still holds copies of deleted rows."""
        with closing(self.connect()) as connection:
            connection.execute("PRAGMA busy_timeout=50")  # scans wait meanwhile, so give up rather than wait long
            await asyncio.wrap_future(self._writer.thread.submit(connection.execute, "PRAGMA wal_checkpoint(TRUNCATE)"))

    def _commit(self, group: list[Work[Any]]) -> list[Any]:
        return self.write_now(lambda connection: _perform(connection, group))

    def close(self) -> None:
        self._writer.thread.shutdown()
        self._connection.close()
