"""Recording and checking from the page."""

import sqlite3
import time
from typing import Any

from fastapi import APIRouter
from pydantic import Field

from cwtloc.server.inputs import intake
from cwtloc.server.live.checking import PendingCheck
from cwtloc.server.live.devices import Device
from cwtloc.server.live.families import Family
from cwtloc.server.live.state import Live
from cwtloc.server.settings import Refusal
from cwtloc.server.storage import checks, edits, labels, scans
from cwtloc.server.surveying.plans import is_on_picture, lined_up
from cwtloc.server.surveying.recording import Recording, Tap
from cwtloc.server.web.routes.bodies import Metres, OfDevice, OfFamily, Place, Reply, Whole, floor_key
from cwtloc.server.web.routes.edits import Edited
from cwtloc.text import counted

MOST_SCANS = 1000  # in a recording of a room or a point
SLOWEST_TAP_S = 120  # the page tries again for half of this


class Timed(OfDevice):
    time: float | None = Field(None, description="When it was tapped, by the server's clock; a link may be slow.")

    def tapped_at(self) -> float:
        now = time.time()
        if self.time is not None and self.time < now - SLOWEST_TAP_S:
            raise Refusal("That took too long to arrive, and is left out: try again.")
        return now if self.time is None else min(self.time, now)


class ToRecord(Timed, Place):
    scans: int | None = Field(None, ge=1, le=MOST_SCANS, description="None for a walk.")
    no_rooms: bool = False


class ToTap(Timed):
    x: Metres
    y: Metres
    after_lost: bool = False


class ToCheck(OfDevice, Place):
    pass


class ToCount(OfFamily):
    ids: list[Whole]
    counted: bool


def _walk(device: Device) -> Recording:
    if not (device.recording and device.recording.active and device.recording.taps):
        raise Refusal("That walk has ended: start another.", 409)
    return device.recording


def require_on_plan(family: Family, place: dict[str, Any]) -> None:
    plan = family.plans.get(floor_key(place.get("building"), place.get("floor")))
    if "x" in place and plan and not is_on_picture(lined_up(plan), place["x"], place["y"]):
        raise Refusal("That is outside the plan: tap on the picture.")


def routes(live: Live) -> APIRouter:
    router = APIRouter(prefix="/app", include_in_schema=False)
    survey, history = live.storage.survey, live.storage.history

    def scanning(body: OfDevice) -> tuple[Family, Device]:
        family = live.family(body.family)
        if live.is_away(device := family.device(body.device)):
            raise Refusal(f"{device.name} is away: start its scanner first.", 409)
        return family, device

    @router.post("/record")
    async def record(body: ToRecord) -> Reply:
        (family, device), place = scanning(body), body.label()
        if body.scans is None and "x" not in place:
            raise Refusal("A walk starts with a tap on the plan.")
        # A position without a room would compete with the room that it lies in.
        if "room" not in place and (not body.no_rooms or await survey.read(scans.has_rooms, family.name)):
            raise Refusal("Name the room first.")
        require_on_plan(family, place)
        await live.recorder.start(family, device, place, body.scans, body.tapped_at())
        return Reply()

    @router.post("/tap")
    async def tap(body: ToTap) -> Reply:
        family, tap = live.family(body.family), Tap(body.tapped_at(), body.x, body.y, body.after_lost)
        require_on_plan(family, _walk(family.device(body.device)).place | {"x": body.x, "y": body.y})
        await live.recorder.tap(family, _walk(family.device(body.device)), tap)
        return Reply()

    @router.post("/take-back-tap")
    async def take_back_tap(body: OfDevice) -> Reply:
        family = live.family(body.family)
        await live.recorder.take_back_tap(family, _walk(family.device(body.device)))
        return Reply()

    @router.post("/stop")
    async def stop(body: OfDevice) -> Reply:
        device = live.family(body.family).device(body.device)
        device.check, is_walk = None, device.recording and device.recording.taps
        await live.recorder.end(device.recording, "done" if is_walk else "stopped")
        return Reply()

    @router.post("/check")
    async def check(body: ToCheck) -> Reply:
        (family, device), truth = scanning(body), body.label()
        if not family.locator and not family.receivers.placements:
            raise Refusal("There is no model to check yet: record two rooms first.", 409)
        if truth.get("room", "") not in ({room.lower() for room, *_ in family.rooms()} or {""}):
            raise Refusal("Choose one of the model's rooms. A new room is added on the Record tab.")
        require_on_plan(family, truth)
        device.check = PendingCheck(truth)
        return Reply()

    @router.post("/count-checks")
    async def count_checks(body: ToCount) -> Reply:
        family = live.family(body.family)
        await history.write(checks.set_counted, family.name, body.ids, body.counted)
        family.changes += 1
        return Reply(message=f"{'Put back' if body.counted else 'Removed'} {counted(len(body.ids), 'check')}.")

    @router.post("/learn-misses")
    async def learn_misses(body: OfFamily) -> Edited:
        family = live.family(body.family)
        found = await history.read(checks.of_family, family.name)
        since = await survey.read(edits.last_relabelling, family.name)
        misses = [check for check in found if check.can_be_learnt(since)]

        def learn(connection: sqlite3.Connection) -> Edited:
            ids = []
            for miss in misses:
                labelled = scans.Labelled(miss.scan, miss.device, intake.time_ms(miss.scan, miss.arrived), miss.arrived)
                if not scans.has(connection, labelled):  # as after a double tap
                    recording = scans.start_recording(connection, family.name, miss.device, "check")
                    ids += scans.add(connection, recording, [labelled], deleted=True)
            if not ids:
                raise Refusal("There is no miss to learn from.", 404)
            edit = edits.Edit("Add the missed scans to the survey.", len(ids), {"deleted": dict.fromkeys(ids, False)})
            return Edited.of(edit, edits.apply(connection, family.name, labels.read(connection, family.name), edit))

        try:
            return await survey.write(learn)
        finally:
            if not survey.problem:
                await history.write(checks.set_learnt, [miss.id for miss in misses])
            live.note_change(family)

    return router
