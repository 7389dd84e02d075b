"""Which model answers: that of the scans in use, unless the owner has imported or chosen another."""

import asyncio
import logging
import sqlite3
from contextlib import suppress

from cwtloc.locating.inference.locator import Locator
from cwtloc.server.live.families import Family
from cwtloc.server.live.state import Live
from cwtloc.server.settings import Refusal
from cwtloc.server.storage import edits, families, labels, models, scans
from cwtloc.server.surveying import undoing
from cwtloc.server.surveying.learning import model_files
from cwtloc.server.surveying.learning.jobs import Refit
from cwtloc.server.surveying.learning.shortfalls import shortfalls

log = logging.getLogger(__name__)


def open_models(live: Live) -> None:
    """At start. Every file is tried, so that damage is named now and not when the owner needs it."""
    survey, folder = live.storage.survey, live.storage.models
    for name in {path.name for path in folder.iterdir()} - survey.read_now(models.files):
        if name.endswith((".part", ".onnx")) and len(name) >= model_files.NAME_LENGTH:  # what a crash left
            (folder / name).unlink()
    for family in live.families.values():
        stored = survey.read_now(families.get, family.name)
        for model in survey.read_now(models.of_family, family.name).values():
            if not (locator := model_files.load(folder / model.file)):
                log.error("%s, a model of the family %r, is damaged or missing.", folder / model.file, family.name)
            with suppress(sqlite3.OperationalError):  # a full disk
                if not locator and model.id == stored.own_model:
                    survey.write_now(families.note_change, family.name)  # so that it is fitted again
                if locator and not model.summary:  # as after the migration from version 1
                    survey.write_now(models.save, model._replace(summary=model_files.summary(locator)))
                if locator and model.imported and stored.terms is None:
                    family.terms = family.terms.with_model(locator)
                    survey.write_now(families.update, family.name, terms=family.terms.model_dump_json())
            if model.id == stored.serving:
                family.serve(model, locator)


async def take_refit(live: Live, family: Family, refit: Refit) -> None:
    """Make it the survey's own model. It replaces an imported one only if it is as good."""
    async with family.choosing:
        stored, model = await live.storage.survey.read(families.get, family.name), refit.model
        chosen = stored.chosen_model
        if model and chosen and family.locator:
            new = await asyncio.to_thread(Locator.load, live.storage.models / model.file)
            model = model._replace(shortfalls=await asyncio.to_thread(shortfalls, family.locator, new))
            chosen = chosen if stored.pinned or model.shortfalls else None

        def store(connection: sqlite3.Connection) -> None:
            scans.set_sounds_like(connection, family.name, refit.held)
            own = model and models.save(connection, model).id
            families.update(connection, family.name, own_model=own, chosen_model=chosen)

        await live.storage.survey.write(store)
        await _serve(live, family)


async def choose(live: Live, family: Family, number: int, ask: bool) -> tuple[edits.Edit | None, int | None]:
    """The owner's choice. For an earlier model of the survey, returns the edit that goes back to it, and its id."""
    model = (await live.storage.survey.read(models.of_family, family.name)).get(number)
    if not model or not await asyncio.to_thread(model_files.load, live.storage.models / model.file):
        raise Refusal("That model is damaged, or no longer kept: choose another.", 404)

    def store(connection: sqlite3.Connection) -> tuple[edits.Edit | None, int | None]:
        stored, edit, made = families.get(connection, family.name), None, None
        # While a change waits to be trained, the model that answers is already an earlier one.
        is_own = number == stored.own_model and (stored.chosen_model or stored.trained_revision >= stored.revision)
        if not is_own and model.last_edit is not None and model.last_edit >= stored.expired_edit:
            before = labels.read(connection, family.name)
            edit = undoing.go_back(before, model, edits.since(connection, family.name, model.last_edit))
            made = None if ask else edits.apply(connection, family.name, before, edit)
        if not ask and (is_own or edit):
            families.update(connection, family.name, own_model=number, chosen_model=None, pinned=False)
        elif not ask:
            families.update(connection, family.name, chosen_model=number, pinned=True)
        return edit, made

    async with family.choosing:
        outcome = await live.storage.survey.write(store)
        await _serve(live, family)
    return outcome


async def _serve(live: Live, family: Family) -> None:
    """Bring the model that answers, and the models' files, in line with the database."""
    survey, folder = live.storage.survey, live.storage.models
    serving = (await survey.read(families.get, family.name)).serving
    model = (await survey.read(models.of_family, family.name)).get(serving or 0)
    if (model and model.id) != (family.model and family.model.id) or not family.locator:
        family.serve(model, model and await asyncio.to_thread(model_files.load, folder / model.file))
        await live.answer_again(family)
    family.model, family.changes = model, family.changes + 1
    for name in await survey.write(models.prune, family.name):
        (folder / name).unlink(missing_ok=True)
