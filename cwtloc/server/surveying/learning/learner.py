"""When to train: the matcher at once, and upkeep in the background."""

import asyncio
import logging
import time
from contextlib import suppress

from cwtloc.errors import UserError
from cwtloc.server.live.families import Family
from cwtloc.server.live.state import Live
from cwtloc.server.settings import Refusal
from cwtloc.server.storage import families, history, models, scans
from cwtloc.server.storage.models import BROUGHT, OWNER, SCANNER, UPKEEP
from cwtloc.server.storage.rows import UNJUDGED
from cwtloc.server.surveying.learning import jobs
from cwtloc.server.surveying.learning.idle import IdleCheck
from cwtloc.server.surveying.learning.trainer import LOWEST, Trainer, TrainerError
from cwtloc.server.surveying.learning.versions import Versions

GATHER_S = 0.2  # so that one training covers a burst
RETRY_S = 60.0
IDLE_S = 600.0  # then the matcher's process gives its memory back
UPKEEP_QUIET_S = 10.0  # since the last change to any survey
UPKEEP_SAMPLES, UPKEEP_INTERVAL_S = 60, 30.0
log = logging.getLogger(__name__)


class Learner:
    """`busy` has the cause of what is being trained, and `errors` why the last attempt failed, by family."""

    def __init__(self, live: Live) -> None:
        self._live, self._survey, self.versions = live, live.storage.survey, Versions(live)
        self._quick, self._slow, self._turn = Trainer(niceness=5), Trainer(niceness=LOWEST), asyncio.Lock()
        self._background: asyncio.Task[None] | None = None
        self._idle = IdleCheck()
        self._background_family, self._changed_at = "", time.monotonic()
        self._failed_at: dict[str, float] = {}
        self._kept_up_at: dict[str, float] = {}
        self.busy: dict[str, str] = {}
        self.errors = {row.name: row.training_error for row in self._survey.read_now(families.every)}
        for name, count in live.storage.history.read_now(history.sample_counts).items():
            live.family(name, create=True).new_samples = count

    async def run(self) -> None:
        changed = self._live.survey_changed
        known = self._live.families.values()
        is_behind = any(row.revision > row.trained_revision for row in await self._survey.read(families.every))
        if is_behind or not known or not all(family.model for family in known):  # else a first recording wakes it
            changed.set()
        try:
            while True:
                with suppress(TimeoutError):
                    await asyncio.wait_for(changed.wait(), 1)
                try:
                    await self._step()
                except (Refusal, TrainerError) as error:
                    log.warning("%s", error)
                    await asyncio.sleep(RETRY_S)
        finally:
            await self._stop_background()
            self._quick.stop()

    async def _step(self) -> None:
        changed, now = self._live.survey_changed, time.monotonic()
        if changed.is_set() or any(now - at > RETRY_S for at in self._failed_at.values()):
            await (asyncio.sleep(GATHER_S) if self._quick.is_running else self._quick.call(jobs.warm_up))
            changed.clear()
            self._failed_at.clear()
            for row in await self._survey.read(families.every):
                family = self._live.families.get(row.name)
                if family and (row.revision > row.trained_revision or await self._needs_repair(family)):
                    await self.train(family)
            self._changed_at = self._quick.last_used = time.monotonic()
        elif not self._background or self._background.done():
            if self._idle.allows_training():
                self._start_background()
            if now - self._quick.last_used > IDLE_S and not self._quick.is_busy:
                self._quick.stop()

    async def _needs_repair(self, family: Family) -> bool:
        """A damaged model is made again, unless it was brought: the stored scans may know less."""
        if not family.damage:
            return False
        serving = (await self._survey.read(families.get, family.name)).serving
        return (await self.versions.get(family, serving or 0)).cause != BROUGHT

    async def train(self, family: Family, again: bool = False) -> str | None:
        """Bring the model up to date with the survey. Returns why that failed; the old model then stays.

        The owner's changes come first and alone, so that they take along no scanner's scans that should wait.

        Args:
            again: Even if nothing has changed.
        """
        async with self._turn:
            if self._background_family == family.name:
                await self._stop_background()
            stored, error = await self._survey.read(families.get, family.name), None
            is_own = family.model.cause != BROUGHT if family.model else await self._needs_repair(family)
            by_owner = again or not family.model or stored.owner_revision > stored.trained_revision
            try:
                if again:
                    await self._survey.write(scans.judge_again, family.name)
                unjudged = UNJUDGED in await self._survey.read(scans.unused_trusts, family.name)
                try:
                    if by_owner and (is_own or not unjudged):
                        await self._make(family, OWNER, self._quick)
                    if unjudged:
                        await self._make(family, SCANNER, self._quick)
                    if not await self._survey.read(scans.unused_trusts, family.name):
                        await self._survey.write(models.stop_waiting, family.name, SCANNER)
                except UserError as failure:  # only a change to the survey can help
                    error = str(failure)
                await self._survey.write(
                    families.update, family.name, trained_revision=stored.revision, training_error=error
                )
            except (Refusal, TrainerError) as failure:
                log.warning("The family %r keeps its model. %s", family.name, failure)
                error, self._failed_at[family.name] = str(failure).splitlines()[0], time.monotonic()
            self.errors[family.name], family.changes = error, family.changes + 1
            return error

    async def _make(self, family: Family, cause: str, trainer: Trainer) -> None:
        serving, settings, self.busy[family.name] = family.model, self._live.settings, cause
        try:
            after_ms = (await self._survey.read(families.get, family.name)).upkeep_ms
            upkeep = serving and serving.upkeep
            job = jobs.Job(
                settings.folder, family.name, cause, family.terms, settings.bluetooth, serving, upkeep, after_ms
            )
            result = await trainer.call(jobs.run, job)
        finally:
            self.busy.pop(family.name, None)
        if result.model:
            await asyncio.shield(self.versions.consider(family, result, serving))
        elif cause == UPKEEP and family.remarks != result.lines:
            family.remarks, family.changes = result.lines, family.changes + 1
        elif cause == OWNER and serving and serving.cause == BROUGHT:
            await self._survey.write(models.stop_waiting, family.name, OWNER)
        elif cause == OWNER and serving and family.model is serving:
            await self.versions.withdraw(family)

    def _start_background(self) -> None:
        now = time.monotonic()
        for family in self._live.families.values():
            is_rested = now - self._kept_up_at.get(family.name, -UPKEEP_INTERVAL_S) >= UPKEEP_INTERVAL_S
            is_quiet = now - self._changed_at > UPKEEP_QUIET_S and not self._turn.locked()
            if family.model and family.new_samples >= UPKEEP_SAMPLES and is_rested and is_quiet:
                family.new_samples, self._kept_up_at[family.name], self._background_family = 0, now, family.name
                self._background = asyncio.create_task(self._keep_up(family))
                return

    async def _keep_up(self, family: Family) -> None:
        try:
            await self._make(family, UPKEEP, self._slow)
        except (UserError, Refusal, TrainerError) as error:
            log.warning("The family %r goes on without upkeep. %s", family.name, error)
        finally:
            self._slow.stop()

    async def _stop_background(self) -> None:
        if self._background:
            self._background.cancel()
            await asyncio.gather(self._background, return_exceptions=True)
