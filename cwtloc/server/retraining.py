"""Retraining in another process, one family at a time, and swapping the new model in."""

import asyncio
import glob
import os
import shutil
import sqlite3
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cwtloc.errors import UserError
from cwtloc.inference.locator import Locator
from cwtloc.server import store
from cwtloc.server.hub import Family, Hub, model_path
from cwtloc.server.settings import Refusal

ENOUGH_CHANGES = 5
QUIET_S = 5.0  # wait this long after the last change, so that one training covers a burst
FEW_CHANGES_QUIET_S = 60.0
LONGEST_WAIT_S = 300.0  # also the wait before a failed training is tried again
NICENESS = 10


@dataclass
class _Pending:
    revision: int
    first_seen: float
    last_changed: float
    failed: bool = False

    def is_due(self, changes: int, now: float) -> bool:
        quiet_s = QUIET_S if changes >= ENOUGH_CHANGES else FEW_CHANGES_QUIET_S
        return (now - self.last_changed >= quiet_s and not self.failed) or now - self.first_seen >= LONGEST_WAIT_S


class Retrainer:
    def __init__(self, hub: Hub) -> None:
        self.hub = hub
        self.training: str | None = None
        self._turn = asyncio.Lock()
        self._pending: dict[str, _Pending] = {}
        self._unsaved_errors: dict[str, str] = {}
        self._scratch = hub.settings.folder / "training"
        shutil.rmtree(self._scratch, ignore_errors=True)  # what a killed server left

    async def train_due_families(self) -> None:
        rows = await self.hub.database.read(lambda connection: connection.execute("SELECT * FROM families").fetchall())
        for row in rows:
            family, now = self.hub.families.get(row["name"]), time.monotonic()
            changes = row["revision"] - row["trained_revision"]
            if family is None or self._turn.locked() or not (changes or family.model_error):
                continue
            pending = self._pending.setdefault(family.name, _Pending(row["revision"], now, now))
            if pending.revision != row["revision"]:
                pending.revision, pending.last_changed, pending.failed = row["revision"], now, False
            if not pending.is_due(changes, now):
                continue
            if await self._obstacle(family, row) or await self.train(family):
                now = time.monotonic()
                self._pending[family.name] = _Pending(row["revision"], now, now, failed=True)

    async def _obstacle(self, family: Family, row: sqlite3.Row) -> str | None:
        """Why the family does not train by itself, if it does not."""

        def survey(connection: sqlite3.Connection) -> list[sqlite3.Row]:
            query = "SELECT room, count(*) AS scans FROM scans WHERE family = ? AND labelled = 1"
            return connection.execute(f"{query} GROUP BY room, x, y, floor, building", (family.name,)).fetchall()

        places = await self.hub.database.read(survey)
        if row["serves_brought_model"] and family.locator:
            rooms = {room.lower() for room in family.locator.rooms}
            scans = sum(place["scans"] for place in places)
            if not rooms <= {place["room"] for place in places} or scans < family.locator.metadata.scans:
                return (
                    "The model that you brought knows more than the scans stored here, so it is kept. "
                    "Train now replaces it."
                )
        return "Waiting for labelled scans from at least two places." if len(places) < 2 else None

    async def state(self, family: Family) -> dict[str, Any]:
        row = await self.hub.database.read(
            lambda connection: connection.execute("SELECT * FROM families WHERE name = ?", (family.name,)).fetchone()
        )
        if row is None:
            raise Refusal(f"Nothing is stored for the family {family.name!r}.", 404)
        return {
            "running": self.training == family.name,
            "untrained_changes": row["revision"] - row["trained_revision"],
            "trained_at": row["trained_at"],
            "error": self._unsaved_errors.get(family.name) or row["training_error"] or family.model_error,
            "obstacle": await self._obstacle(family, row),
        }

    async def train(self, family: Family) -> str | None:
        """Train on everything stored. Returns why it failed, if it did; the old model then stays."""
        async with self._turn:
            self.training, error = family.name, None
            try:
                self._scratch.mkdir(exist_ok=True)
                with tempfile.TemporaryDirectory(dir=self._scratch) as folder:
                    await self._train_in(Path(folder), family)
                self._unsaved_errors.pop(family.name, None)
            except (UserError, Refusal, OSError, sqlite3.Error) as failure:
                # Also in memory, since a full disk may be both the cause and unable to record it.
                self._unsaved_errors[family.name] = error = str(failure)
                with suppress(Refusal):
                    update = "UPDATE families SET training_error = ? WHERE name = ?"
                    await self.hub.database.write(lambda connection: connection.execute(update, (error, family.name)))
            finally:
                self.training = None
                self._pending.pop(family.name, None)
            return error

    async def _train_in(self, folder: Path, family: Family) -> None:
        def dump(connection: sqlite3.Connection) -> tuple[int, list[str]]:
            with (folder / "survey").open("w", encoding="utf-8") as file:
                file.writelines(f"{line}\n" for line in store.labelled_scans_json(connection, family.name))
                if not file.tell():
                    raise UserError("There are no labelled scans to train on: record some first.")
            excluded = connection.execute("SELECT access_point FROM excluded WHERE family = ?", (family.name,))
            row = connection.execute("SELECT revision FROM families WHERE name = ?", (family.name,)).fetchone()
            return row[0], [f"--exclude={glob.escape(name)}" for (name,) in excluded]

        revision, options = await self.hub.database.read(dump)
        await _fit(folder, options + ["--bluetooth"] * self.hub.settings.bluetooth)
        locator = await asyncio.to_thread(Locator.load, folder / "model.onnx")
        target = model_path(self.hub.settings.folder, family.name)
        target.parent.mkdir(exist_ok=True)
        (folder / "model.onnx").replace(target)
        family.serve(locator)
        update = (
            "UPDATE families SET trained_revision = ?, trained_at = ?, training_error = NULL,"
            " serves_brought_model = 0 WHERE name = ?"
        )
        await self.hub.database.write(
            lambda connection: connection.execute(update, (revision, time.time(), family.name))
        )


async def _fit(folder: Path, options: list[str]) -> None:
    threads = str(max(1, (os.cpu_count() or 1) - 1))  # a core stays free for answering
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "cwtloc", "fit", "survey", "-o", "model.onnx", *options),
        cwd=folder,
        env={"OMP_NUM_THREADS": threads, **os.environ},
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.DEVNULL,
        stderr=asyncio.subprocess.PIPE,
    )
    try:
        with suppress(AttributeError, OSError):  # Windows has no such call
            os.setpriority(os.PRIO_PROCESS, process.pid, NICENESS)
        _, errors = await process.communicate()
    finally:
        if process.returncode is None:
            process.kill()
    if process.returncode and process.returncode < 0:
        raise UserError(f"Training was killed by signal {-process.returncode}, perhaps for lack of memory.")
    if process.returncode:
        last_line = (errors.decode(errors="replace").strip().splitlines() or ["Training failed."])[-1]
        raise UserError(last_line.removeprefix("Error: "))
