"""Taking deleted scans and empty families out of every file."""

import sqlite3
from dataclasses import replace

from cwtloc.server.live import forgetting
from cwtloc.server.live.families import Family
from cwtloc.server.live.state import Live
from cwtloc.server.settings import Refusal
from cwtloc.server.storage import edits, families, history, models, purging
from cwtloc.server.storage.rows import compact
from cwtloc.server.surveying.learning.learner import Learner
from cwtloc.survey.scan import RADIOS


async def purge(live: Live, learner: Learner, family: Family, last_edit: int) -> None:
    """Give up the undos up to an edit, and remove the scans and models that only they could bring back."""

    def work(connection: sqlite3.Connection) -> list[tuple[int, str]]:
        removed = purging.purge(connection, family.name, last_edit)
        chosen = models.of_family(connection, family.name).get(families.get(connection, family.name).chosen_model or 0)
        if removed and chosen and not chosen.imported:  # it may have learnt from them
            families.update(connection, family.name, chosen_model=None)
        return removed

    removed = set(await live.storage.survey.write(work))
    for device in family.devices.values():
        if (device.id, compact(device.scan.sensors)) in removed:
            device.scan = replace(device.scan, sensors={kind: {} for kind in RADIOS}, place={}, ages_s={})
            live.publish(device)
            live.store_device(device)
    await live.storage.history.write(history.delete_copies, removed)
    error = await learner.refit(family)  # which also drops the models from before that edit
    await live.storage.survey.scrub()
    if removed or not last_edit:  # the latter when the owner tries again
        await live.storage.history.scrub()
    if error:
        raise Refusal(f"The scans are removed, but the model that answers may still hold them. {error}", 503)


async def expire(live: Live, learner: Learner, now: float, passed_s: float) -> None:
    """Old history, and old undos. `passed_s` is the time since the last call."""
    believed = await live.storage.survey.write(purging.believed_time, now, passed_s)
    await forgetting.expire(live, believed)
    for family in list(live.families.values()):
        last = await live.storage.survey.read(edits.last_expired, family.name, believed)
        if last or await live.storage.survey.read(purging.has_lost_scans, family.name):
            await purge(live, learner, family, last)


async def remove_family(live: Live, family: Family) -> None:
    """One that a mistyped name made."""
    if not await live.storage.survey.read(families.is_empty, family.name):
        raise Refusal(
            "Only a family without recordings, plans or an imported model can be removed: delete those first.", 409
        )
    if family.name == live.settings.receivers_family:
        raise Refusal("The receivers report to this family: start the server with another --family first.", 409)
    for name in set(family.receivers.following.picked.values()):
        await forgetting.unfollow(live, family, name)
    for name in list(family.ids):
        await forgetting.erase(live, family, name)

    def remove(connection: sqlite3.Connection) -> set[str]:
        before = models.files(connection)
        if not families.is_empty(connection, family.name):
            raise Refusal("It has just been given a labelled scan, and stays.", 409)
        purging.remove_family(connection, family.name)
        return before - models.files(connection)

    for name in await live.storage.survey.write(remove):
        (live.storage.models / name).unlink(missing_ok=True)
    await live.storage.survey.scrub()
    if not family.devices:
        live.families.pop(family.name, None)
        if live.home_assistant:
            live.home_assistant.show_occupants(family.name, {})
