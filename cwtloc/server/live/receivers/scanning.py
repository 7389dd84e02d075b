"""The chore that turns what receivers have heard into scans."""

import asyncio
import time
from contextlib import suppress
from statistics import fmean

from cwtloc.server.live.families import Family
from cwtloc.server.live.state import Live, Sending
from cwtloc.server.settings import Refusal
from cwtloc.server.storage import receivers as stored
from cwtloc.server.storage.rows import RECEIVERS
from cwtloc.survey.scan import Scan

INTERVAL_S = 1.0  # a walker's step or two


async def make_scans(live: Live) -> None:
    await asyncio.gather(*(_of_family(live, family) for family in live.families.values() if family.receivers.health))


async def _of_family(live: Live, family: Family) -> None:
    receivers = family.receivers
    receivers.following.forget_nearby()
    if names := dict(receivers.unsaved):
        with suppress(Refusal):  # a full disk; those that are stored go on working
            placements = await live.storage.survey.write(stored.set_names, family.name, names)
            receivers.unsaved = dict(receivers.unsaved.items() - names.items())
            receivers.place(placements)
            family.changes += 1
    # A receiver that is down would sound like one that is far away, so the maps are fitted without it.
    if (online := receivers.online()) and online != receivers.layout:
        receivers.layout, receivers.is_stale = online, True
        live.survey_changed.set()

    async def receive(device: str, readings: dict[str, float]) -> None:
        # As their age, the lag places a recording's scans where they were heard, and lets the tracker allow for it.
        lag_s = fmean(receivers.health[receiver].lag_s for receiver in readings)
        scan = Scan(
            family.name, device, 0, {RECEIVERS: readings}, ages_s=dict.fromkeys(readings, lag_s) if lag_s else {}
        )
        with suppress(Refusal):
            await live.receive(scan, Sending(by_owner=True))

    if receivers.maps is not None:  # or a restart would move everyone to the nearest receiver for a moment
        await asyncio.gather(*(receive(*each) for each in receivers.collector.scans(time.time(), online)))
