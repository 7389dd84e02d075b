"""An SQLite file: one writer that commits in groups, and readers beside it."""

import asyncio
import logging
import sqlite3
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar

from cwtloc.errors import UserError
from cwtloc.server.settings import Refusal
from cwtloc.server.storage.grouping import GroupWorker
from cwtloc.server.storage.migrations import Migration, migrate
from cwtloc.server.storage.rows import column, connect

T = TypeVar("T")
P = ParamSpec("P")
Work = Callable[[sqlite3.Connection], Any]
MOST_ROWS_TOGETHER = 1000  # SQLite takes 32,766 values in a statement
LOG_PAGES = 500
BACKUP_PATIENCE_MS, BRIEF_PATIENCE_MS = 20_000, 50  # for readers to finish
log = logging.getLogger(__name__)


class DamageError(UserError):
    pass


@dataclass(frozen=True)
class RowWrite(Generic[T]):
    """Work whose row is written together with those of the writes waiting beside it."""

    write_rows: Callable[[sqlite3.Connection, list[T]], None]
    row: T

    def __call__(self, connection: sqlite3.Connection) -> None:
        self.write_rows(connection, [self.row])


def _perform(connection: sqlite3.Connection, group: list[Work]) -> list[Any]:
    results: list[Any] = []
    for write_rows, works in groupby(group, lambda work: work.write_rows if isinstance(work, RowWrite) else None):
        if write_rows is None:
            results += [work(connection) for work in works]
        else:
            rows = [work.row for work in works if isinstance(work, RowWrite)]
            write_rows(connection, rows)
            results += [None] * len(rows)
    return results


def check(connection: sqlite3.Connection, path: Path) -> None:
    """Read every page, and raise DamageError if one is unsound."""
    try:
        found = column(connection, "PRAGMA integrity_check(1)")[0]
    except sqlite3.OperationalError:  # such as a full disk
        raise
    except sqlite3.DatabaseError as error:
        found = str(error)
    if found != "ok":
        raise DamageError(f"{path} is damaged ({found.splitlines()[-1]})")


def snapshot(path: Path, work: Callable[Concatenate[sqlite3.Connection, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Read in one transaction, from any thread or process."""
    with closing(connect(path)) as connection:
        connection.execute("BEGIN")
        return work(connection, *args, **kwargs)


class Database:
    """A write returns once a killed server would keep it. `problem` says why the last one failed.

    `scrubs` counts those under way.

    Args:
        durable: Also wait until it would survive a power cut.
    """

    def __init__(self, path: Path, migrations: tuple[Migration, ...], durable: bool) -> None:
        self.path, self._migrations, self._durable = path, migrations, durable
        self.problem: str | None = None
        self.scrubs = 0
        self._connection = self._open()
        self._writer = GroupWorker(self._commit, MOST_ROWS_TOGETHER)

    def _open(self) -> sqlite3.Connection:
        connection = connect(self.path)
        try:
            check(connection, self.path)
            # secure_delete overwrites expired whereabouts instead of leaving them in free pages.
            connection.executescript(
                f"PRAGMA journal_mode=WAL; PRAGMA synchronous={'FULL' if self._durable else 'NORMAL'};"
                f"PRAGMA secure_delete=ON; PRAGMA wal_autocheckpoint={LOG_PAGES}; PRAGMA journal_size_limit={2**21}"
            )
            migrate(connection, self.path, self._migrations)
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")  # a killed server's log may hold deleted rows
        except BaseException:
            connection.close()
            raise
        return connection

    def read_now(self, work: Callable[Concatenate[sqlite3.Connection, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        return snapshot(self.path, work, *args, **kwargs)

    async def read(self, work: Callable[Concatenate[sqlite3.Connection, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        try:
            return await asyncio.to_thread(lambda: self.read_now(work, *args, **kwargs))
        except sqlite3.DatabaseError as error:
            raise self._refusal(error, "read") from error

    def write_now(self, work: Callable[Concatenate[sqlite3.Connection, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        """One transaction, in this thread."""
        self._connection.execute("BEGIN IMMEDIATE")
        with self._connection:
            return work(self._connection, *args, **kwargs)

    async def write(
        self, work: Callable[Concatenate[sqlite3.Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        return await self.queue(lambda connection: work(connection, *args, **kwargs))

    def queue(self, work: Work) -> "asyncio.Future[Any]":
        """Take a place in the order of writes now. Awaiting the result may raise a Refusal."""
        return self._writer.do(work)

    def _commit(self, group: list[Work]) -> list[Any]:
        try:
            changes = self._connection.total_changes
            results = self.write_now(_perform, group)
        except (OSError, sqlite3.DatabaseError) as error:
            refusal = self._refusal(error, "write to")
            if not self.problem:
                log.error("%s", refusal)
            self.problem = str(refusal)
            raise refusal from error
        if self.problem and self._connection.total_changes > changes:
            log.warning("%s can be written again.", self.path.name)
            self.problem = None
        return results

    async def scrub(self, vacuum: bool = True) -> None:
        """Clear deleted rows off the disk, after the writes that are waiting. It holds up later ones.

        Args:
            vacuum: Also clear the copies that were left when rows moved between pages. It rewrites the file.
        """

        def work() -> bool:
            self._connection.execute(f"PRAGMA busy_timeout={BACKUP_PATIENCE_MS if vacuum else BRIEF_PATIENCE_MS}")
            if vacuum:
                self._connection.execute("VACUUM")
            return self._connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]

        self.scrubs += 1
        try:
            is_busy = await asyncio.wrap_future(self._writer.thread.submit(work))
        except sqlite3.DatabaseError as error:
            raise Refusal("It is deleted, but not yet from the disk: free some space, and try again.", 507) from error
        finally:
            self.scrubs -= 1
        if is_busy and vacuum:
            raise Refusal("It is deleted, but not yet from the disk: end any backup, and try again.", 503)

    def _refusal(self, error: Exception, verb: str) -> Refusal:
        if isinstance(error, OSError | sqlite3.OperationalError):
            return Refusal(f"Cannot {verb} {self.path.name} ({error}): check the free space on the server's disk.", 507)
        return Refusal(f"{self.path.name} is damaged ({error}): stop the server, and restore a backup.", 500)

    def close(self) -> None:
        self._writer.thread.shutdown()
        self._connection.close()
