"""Erasing a device's history on request, and everyone's as it grows old."""

from cwtloc.server.live.families import Family
from cwtloc.server.live.state import Live
from cwtloc.server.storage import history, receivers, scans


def _drop(live: Live, family: Family, name: str) -> list[str]:
    """Returns the MQTT topics that are being withdrawn."""
    family.devices.pop(name, None)
    family.receivers.forget(name)
    family.changes += 1
    return live.home_assistant.remove(family.name, name) if live.home_assistant else []


async def unfollow(live: Live, family: Family, name: str) -> None:
    """A device that the owner picked."""
    following = family.receivers.following
    following.picked = {digest: each for digest, each in following.picked.items() if each != name}
    family.receivers.forget(name)
    await live.storage.history.write(receivers.unfollow, family.name, name)


async def erase(live: Live, family: Family, name: str) -> bool:
    """Returns whether the broker holds nothing of it either.

    Its name stays known until the disk is clean, so that erasing can be tried again.
    """
    number, device = family.ids.pop(name), family.devices.get(name)
    topics = _drop(live, family, name)
    try:
        await unfollow(live, family, name)
        await live.storage.history.write(history.delete_device, number)
        await live.storage.history.scrub()
    except Exception:
        family.ids.setdefault(name, number)
        raise
    finally:
        await live.recorder.end(device.recording if device else None, "stopped")
        family.changes += 1
    return not live.home_assistant or await live.home_assistant.has_withdrawn(topics)


async def expire(live: Live, now: float) -> None:
    before, database = now - live.settings.history_s, live.storage.history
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
        await database.scrub(vacuum=False)
