"""Starting and ending recordings, and storing what they take."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from cwtloc.server.live.devices import Device
from cwtloc.server.live.families import Family
from cwtloc.server.settings import Refusal
from cwtloc.server.storage import scans
from cwtloc.server.storage.database import Database
from cwtloc.server.surveying.recording import Recording, Tap


class Recorder:
    """`changed` is told of each change to a family's survey."""

    def __init__(self, survey: Database, changed: Callable[[Family], None]) -> None:
        self._survey, self._changed, self._starting = survey, changed, asyncio.Lock()

    def restore(self, family: Family) -> None:
        """One that a restart cut short does not go on, since its owner may have walked away."""
        last = self._survey.read_now(scans.last_recordings, family.name)
        for device in family.devices.values():
            if row := last.get(device.id):
                device.recording = Recording(**row)
                if device.recording.active:
                    device.recording.outcome = "interrupted"

    async def start(
        self, family: Family, device: Device, place: dict[str, Any], wanted: int | None, tapped_at: float
    ) -> None:
        """Without `wanted`, it is a walk that starts at the place."""
        async with self._starting:
            if device.recording and device.recording.active:
                raise Refusal(f"{device.name} is already recording: stop that first.", 409)
            kind = "walk" if wanted is None else "point" if "x" in place else "room"
            taps = [Tap(tapped_at, place.pop("x"), place.pop("y"))] if kind == "walk" else []
            number = await self._survey.write(scans.start_recording, family.name, device.id, kind, place, wanted)
            device.recording = Recording(number, kind, place, wanted, began=tapped_at, taps=taps)
        self._changed(family)

    async def store(self, family: Family, recording: Recording) -> None:
        if not (ready := recording.ready()):
            return
        try:
            ids = await self._survey.write(scans.add, recording.id, [heard.labelled for heard in ready])
        except Refusal as refusal:
            recording.stored, recording.problem = recording.stored - len(ready), str(refusal)
            recording.waiting += ready if recording.taps else []  # the next tap tries again
            raise
        recording.placed |= zip(ids, ready, strict=True)
        self._changed(family)
        if len(recording.placed) == recording.wanted:
            await self.end(recording, "done")

    async def tap(self, family: Family, recording: Recording, tap: Tap) -> None:
        recording.add_tap(tap)
        await self.store(family, recording)

    async def take_back_tap(self, family: Family, recording: Recording) -> None:
        await self._survey.write(scans.take_back, family.name, recording.take_back_tap())
        self._changed(family)

    async def end(self, recording: Recording | None, outcome: str) -> None:
        if recording and recording.active:
            recording.outcome, recording.dropped = outcome, recording.dropped + len(recording.waiting)
            recording.waiting, recording.placed = [], {}
            with suppress(Refusal):  # on a full disk it will count as interrupted
                await self._survey.write(scans.end_recording, recording.id, outcome)

    async def end_lapsed(self, family: Family) -> None:
        for device in list(family.devices.values()):
            if device.recording and device.recording.lapsed:
                await self.end(device.recording, "lapsed")
