"""Erasing a device's history on request, and everyone's as it grows old."""

import sqlite3
import time

from cwtloc.server.live.families import Family
from cwtloc.server.live.state import Live
from cwtloc.server.settings import Refusal
from cwtloc.server.storage import families, history, models, scans


def _drop(live: Live, family: Family, name: str) -> None:
    family.devices.pop(name, None)
    family.changes += 1
    if live.publisher:
        live.publisher.remove(family.name, name)


async def erase(live: Live, family: Family, name: str) -> None:
    """Its name stays known until the disk is clean, so that erasing can be tried again."""
    number, device = family.ids.pop(name), family.devices.get(name)
    _drop(live, family, name)
    try:
        await live.storage.history.erase(number)
    except Exception:
        family.ids.setdefault(name, number)
        raise
    finally:
        await live.recorder.end(device.recording if device else None, "stopped")
        family.changes += 1


async def remove_family(live: Live, family: Family) -> None:
    """One that a mistyped name made."""
    if not await live.storage.survey.read(families.is_empty, family.name):
        raise Refusal(
            "Only a family without recordings, plans or a brought model can be removed: delete those first.", 409
        )
    for name in list(family.ids):
        await erase(live, family, name)

    def remove(connection: sqlite3.Connection) -> set[str]:
        before = models.files(connection)
        if not families.is_empty(connection, family.name):
            raise Refusal("It has just been given a labelled scan, and stays.", 409)
        families.remove(connection, family.name)
        return before - models.files(connection)

    for name in await live.storage.survey.write(remove):
        (live.storage.models / name).unlink(missing_ok=True)
    if not family.devices:
        live.families.pop(family.name, None)


async def expire(live: Live) -> None:
    before, database = time.time() - live.settings.history_s, live.storage.history
    for family in live.families.values():
        for name in [name for name, device in family.devices.items() if device.last_seen < before]:
            _drop(live, family, name)
    changed = False
    while await database.write(history.expire, before):
        changed = True
    await database.write(history.trim_samples)
    unused = await database.write(history.delete_unused_names, await live.storage.survey.read(scans.surveyors))
    for family in live.families.values():
        family.ids = {
            name: number for name, number in family.ids.items() if number not in unused or name in family.devices
        }
    if changed or unused:
        await database.empty_log()
