"""Which of a family's models answers, which wait for the owner, and which are kept."""

import asyncio
import logging
import sqlite3
import time
from contextlib import suppress

from cwtloc.errors import UserError
from cwtloc.locating.inference.locator import Locator
from cwtloc.server.live.families import Family
from cwtloc.server.live.state import Live
from cwtloc.server.settings import Refusal
from cwtloc.server.storage import families, models, scans
from cwtloc.server.storage.models import BROUGHT, OWNER, SCANNER, ModelRow
from cwtloc.server.surveying.learning.jobs import Result
from cwtloc.server.surveying.learning.model_files import summary

RESTORED = "You restored the model that answers now, so only your own changes replace it."
DAMAGED = "It would replace the model that you brought, which is damaged and cannot be compared."
log = logging.getLogger(__name__)


class Versions:
    def __init__(self, live: Live) -> None:
        self._live, self._survey, self._folder = live, live.storage.survey, live.storage.models
        for scratch in self._folder.glob(".*.part"):  # what a killed trainer left
            scratch.unlink()
        for family in live.families.values():
            self._open(family)

    def _open(self, family: Family) -> None:
        """Every file is tried, so that damage is named now and not when the owner needs it."""
        stored, damaged = self._survey.read_now(families.get, family.name), []
        for model in self._survey.read_now(models.of_family, family.name):
            try:
                locator = Locator.load(self._folder / model.file)
            except UserError:
                log.error(
                    "%s, a model of the family %r, is damaged or missing.", self._folder / model.file, family.name
                )
                damaged.append(model.id)
                continue
            if model.id == stored.serving:
                with suppress(sqlite3.OperationalError):  # a full disk
                    self._complete(family, model, locator, stored.terms is None)
                family.serve(model, locator)
        if stored.serving in damaged:
            family.damage = "The model that answered is damaged. Restore another, or start the server with --model."

    def _complete(self, family: Family, model: ModelRow, locator: Locator, lacks_terms: bool) -> None:
        """What a model's row lacks after the migration from version 1."""
        if not model.summary:
            self._survey.write_now(models.update, model.id, summary=summary(locator))
        if model.cause == BROUGHT and lacks_terms:
            family.terms = family.terms.with_model(locator)
            self._survey.write_now(families.update, family.name, terms=family.terms.model_dump_json())

    async def consider(self, family: Family, result: Result, against: ModelRow | None) -> None:
        """Serve a new model, or keep it waiting. It is dropped if the one that it was judged against has gone."""
        assert result.model
        locator = await asyncio.to_thread(Locator.load, self._folder / result.model.file)

        def store(connection: sqlite3.Connection, model: ModelRow) -> tuple[ModelRow | None, set[str]]:
            stored = families.get(connection, family.name)
            if against and stored.serving != against.id:
                return None, {model.file} - models.files(connection)
            if not against and any(
                each.id == stored.serving and each.cause == BROUGHT
                for each in models.of_family(connection, family.name)
            ):
                model = model._replace(waiting=DAMAGED)
            if stored.restored and against and model.cause != OWNER:
                model = model._replace(waiting=model.waiting or RESTORED)
            if (
                result.is_known_harm
                and model.cause == SCANNER
                and not any(each.waiting for each in models.of_family(connection, family.name))
            ):
                scans.set_judged(connection, family.name, model.last_scan, False)  # the owner has said no
                return None, {model.file} - models.files(connection)
            if result.readings:
                model = model._replace(upkeep=models.add_upkeep(connection, result.lines, result.readings))
                families.update(connection, family.name, upkeep_ms=result.until_ms)
            model = models.add(connection, model._replace(made=time.time()))
            if model.last_scan and (result.is_harmful or not model.waiting):
                scans.set_judged(connection, family.name, model.last_scan, not model.waiting)
            if not model.waiting:
                models.serve(connection, family.name, model)
            return model, models.prune(connection, family.name)

        model, unused = await self._survey.write(store, result.model)
        for name in unused:
            (self._folder / name).unlink(missing_ok=True)
        family.changes += 1
        if model and not model.waiting:
            await self._swap(family, model, locator)

    async def use(self, family: Family, number: int) -> None:
        """The owner's choice: a model that waited, or an earlier one."""
        model = await self.get(family, number)
        try:
            locator = await asyncio.to_thread(Locator.load, self._folder / model.file)
        except UserError as error:
            raise Refusal("That model's file is damaged or missing: choose another.") from error

        is_new = bool(model.waiting or model.last_scan)

        def store(connection: sqlite3.Connection) -> None:
            models.serve(connection, family.name, model, restored=not is_new)
            scans.vouch(connection, family.name, model.last_scan)
            if not is_new:
                revision = families.get(connection, family.name).revision
                families.update(connection, family.name, trained_revision=revision, training_error=None)
            elif models.of_family(connection, family.name)[0].id != model.id:  # it lacks what has come since
                families.note_change(connection, family.name, True)

        await self._survey.write(store)
        await self._swap(family, model._replace(waiting=None), locator)
        self._live.note_change(family)

    async def decline(self, family: Family, number: int) -> None:
        await self._survey.write(models.update, (await self.get(family, number)).id, waiting=None)
        family.changes += 1

    async def withdraw(self, family: Family) -> None:
        """For a survey with nothing left to tell apart."""
        await self._survey.write(models.serve, family.name, None)
        await self._swap(family, None, None)

    async def get(self, family: Family, number: int) -> ModelRow:
        for model in await self._survey.read(models.of_family, family.name):
            if model.id == number:
                return model
        raise Refusal("That model is no longer kept.", 404)

    async def _swap(self, family: Family, model: ModelRow | None, locator: Locator | None) -> None:
        family.serve(model, locator)
        family.damage, family.changes = None, family.changes + 1
        await self._live.answer_again(family)
