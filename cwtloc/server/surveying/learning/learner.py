"""When to train: a refit as soon as a survey changes, and upkeep in the background."""

import asyncio
import logging
import sqlite3
import time
from contextlib import suppress

from cwtloc.errors import UserError
from cwtloc.server.live.families import Family
from cwtloc.server.live.state import Live
from cwtloc.server.settings import Refusal
from cwtloc.server.storage import edits, families, history, labels, models
from cwtloc.server.surveying.learning import choosing, jobs, receiver_maps
from cwtloc.server.surveying.learning.idle import IdleCheck
from cwtloc.server.surveying.learning.trainer import LOWEST, Trainer, TrainerError

GATHER_S = 0.2  # so that one refit covers a burst
RETRY_S = 30.0
IDLE_S = 600.0  # then the trainer's process gives its memory back
UPKEEP_QUIET_S = 10.0  # since the last refit
UPKEEP_SAMPLES, UPKEEP_INTERVAL_S = 60, 30.0
log = logging.getLogger(__name__)


class Learner:
    """By family: `errors` say why the last refit failed, and `upkeeps` what upkeep found and did not change."""

    def __init__(self, live: Live) -> None:
        self._live, self._survey, self._turn = live, live.storage.survey, asyncio.Lock()
        self._quick, self._slow, self._idle = Trainer(5, jobs.warm_up), Trainer(LOWEST), IdleCheck()
        self._retry_at, self._kept_up_at = float("inf"), dict[str, float]()
        self.training: str | None = None  # the family that is being refitted
        self.errors = {row.name: row.training_error for row in self._survey.read_now(families.every)}
        self.upkeeps: dict[str, jobs.Upkeep] = {}
        choosing.open_models(live)
        for name, count in live.storage.history.read_now(history.sample_counts).items():
            live.family(name, create=True).new_samples = count

    async def refit_on_changes(self) -> None:
        changed, known = self._live.survey_changed, self._live.families.values()
        if not known or not all(family.model for family in known):  # a first recording is likely to come
            self._quick.start()
        try:
            while True:
                changed.clear()
                self._retry_at = float("inf")
                for row in await self._survey.read(families.every):
                    if family := self._live.families.get(row.name):
                        if row.revision > row.trained_revision:
                            await self.refit(family)
                        elif family.receivers.is_stale:
                            await self.refit(family, only_receivers=True)
                while not changed.is_set() and time.monotonic() < self._retry_at:
                    with suppress(TimeoutError):
                        await asyncio.wait_for(changed.wait(), 1)
                    if time.monotonic() - self._quick.last_used > IDLE_S and not self._turn.locked():
                        self._quick.stop()
                await asyncio.sleep(GATHER_S)
        finally:
            self._quick.stop()

    async def refit(self, family: Family, only_receivers: bool = False) -> str | None:
        """Bring the models up to date with the survey. Returns why that failed; the old model then stays."""
        settings, error = self._live.settings, None
        async with self._turn:
            self.training = family.name
            try:
                revision = (await self._survey.read(families.get, family.name)).revision
                try:
                    if not only_receivers:
                        refit = await self._quick.call(jobs.refit, settings.folder, family.name, settings.bluetooth)
                        await choosing.take_refit(self._live, family, refit)
                except UserError as failure:  # only a change to the survey can help
                    error = str(failure)
                error = await self._refit_receivers(family) or error
                if not only_receivers:
                    await self._survey.write(
                        families.update, family.name, trained_revision=revision, training_error=error
                    )
            except (Refusal, TrainerError) as failure:
                log.warning("The family %r keeps its model. %s", family.name, failure)
                error, self._retry_at = str(failure).splitlines()[0], time.monotonic() + RETRY_S
            finally:
                self.training = None
        self.errors[family.name], family.changes = error, family.changes + 1
        return error

    async def _refit_receivers(self, family: Family) -> str | None:
        receivers, folder = family.receivers, self._live.settings.folder
        layout, earlier = receivers.online() or receivers.layout, receivers.maps or []
        if not layout:
            return None
        receivers.layout, receivers.is_stale = layout, False
        try:
            fitted = await self._quick.call(
                receiver_maps.fit, folder, family.name, layout, [each.digest for each in earlier]
            )
            earlier = await asyncio.to_thread(receiver_maps.opened, fitted, earlier)
        except UserError as failure:
            return str(failure)
        except TrainerError:
            receivers.is_stale = True
            raise
        finally:
            receivers.maps, family.changes = earlier, family.changes + 1
        return None

    async def keep_up(self) -> None:
        """Look at the recent scans of one family that has enough new ones, if the server is calm."""
        now, settings = time.monotonic(), self._live.settings
        if not self._idle.allows_training() or self._turn.locked() or now - self._quick.last_used < UPKEEP_QUIET_S:
            return
        for family in list(self._live.families.values()):
            is_rested = now - self._kept_up_at.get(family.name, -UPKEEP_INTERVAL_S) >= UPKEEP_INTERVAL_S
            if family.model and family.locator and family.new_samples >= UPKEEP_SAMPLES and is_rested:
                family.new_samples, self._kept_up_at[family.name] = 0, now
                job = settings.folder, family.name, family.model.file
                try:
                    if (await self._survey.read(families.get, family.name)).chosen_model:
                        found = await self._slow.call(jobs.notice_losses, *job)
                    else:
                        found = await self._slow.call(jobs.propose_upkeep, *job, settings.bluetooth)
                    self.upkeeps[family.name], family.changes = found, family.changes + 1
                    if found.readings and not found.shortfalls:
                        await self.take_upkeep(family, by_owner=False)
                except (UserError, Refusal, TrainerError) as error:
                    log.warning("The family %r goes on without upkeep. %s", family.name, error)
                finally:
                    self._slow.stop()
                return

    async def take_upkeep(self, family: Family, by_owner: bool) -> None:
        """Make the change that it proposed, as an edit. Once the owner has undone one, the next waits for their say."""
        found = self.upkeeps.get(family.name, jobs.Upkeep())

        def store(connection: sqlite3.Connection) -> bool:
            earlier = [edit for edit in edits.listed(connection, family.name) if edit["kind"] == edits.UPKEEP]
            if not found.readings or families.get(connection, family.name).revision != found.revision:
                raise Refusal("The survey has changed since that was proposed, so upkeep will look again.", 409)
            if not by_owner and earlier and earlier[0]["undone"]:
                return False
            values = {"upkeep": {None: models.add_upkeep(connection, found.lines, found.readings)}}
            edit = edits.Edit("Follow the access points that have changed.", 0, values, kind=edits.UPKEEP)
            edits.apply(connection, family.name, labels.read(connection, family.name), edit)
            families.update(connection, family.name, upkeep_ms=found.until_ms)
            return True

        if await self._survey.write(store):
            self.upkeeps.pop(family.name, None)
            self._live.note_change(family)
