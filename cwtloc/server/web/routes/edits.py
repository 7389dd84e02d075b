"""The owner's edits to the survey. With `ask`, each only says what it would do."""

import sqlite3
from collections.abc import Callable
from functools import partial
from typing import Any, Self

from fastapi import APIRouter

from cwtloc.server.inputs.intake import clean_name
from cwtloc.server.live.families import Family
from cwtloc.server.live.state import Live
from cwtloc.server.settings import Refusal
from cwtloc.server.storage import edits, labels, scans
from cwtloc.server.surveying import editing, undoing
from cwtloc.server.web.routes.bodies import OfDevice, OfFamily, OfFloor, Reply, Whole, floor_key
from cwtloc.survey.identifiers import canonical_identifier
from cwtloc.text import counted


class Edited(Reply):
    """`edit` is what undoes it."""

    scans: int
    edit: int | None = None

    @classmethod
    def of(cls, edit: edits.Edit, number: int | None) -> Self:
        if edit.kind == edits.UNDO:
            return cls(message=edit.words, scans=edit.scans)
        touches = f" It {'touched' if number else 'touches'} {counted(edit.scans, 'scan')}." * bool(edit.scans)
        return cls(message=f"{'Done: ' * bool(number)}{edit.words}{touches}", scans=edit.scans, edit=number)


class OfRecording(OfFloor):
    recording: Whole
    room: str | None = None


class OfPeriod(OfDevice):
    from_ms: Whole
    to_ms: Whole


class OfRoom(OfFloor):
    room: str


class NewFloor(OfFloor):
    new_building: str | None = None
    new_floor: str | None = None


class RoomName(OfRoom, NewFloor):
    name: str


class Exclusion(OfFamily):
    access_point: str
    excluded: bool = True


class OfEdit(OfFamily):
    edit: Whole


def require_no_recording(family: Family) -> None:
    """Its label would go on in the old name or scale."""
    for device in family.devices.values():
        if device.recording and device.recording.active:
            raise Refusal(f"{device.name} is recording: let that end first.", 409)


async def edit(live: Live, body: OfFamily, ask: bool, make: Callable[..., edits.Edit], *arguments: Any) -> Edited:
    """`make` takes the family's labels and the arguments. One that is a function is called with the connection."""
    require_no_recording(family := live.family(body.family))

    def work(connection: sqlite3.Connection) -> Edited:
        given = [each(connection, family.name) if callable(each) else each for each in arguments]
        made = make(before := labels.read(connection, family.name), *given)
        return Edited.of(made, None if ask else edits.apply(connection, family.name, before, made))

    if ask:
        return await live.storage.survey.read(work)
    reply = await live.storage.survey.write(work)
    await live.note_edit(family)
    return reply


def routes(live: Live) -> APIRouter:
    router = APIRouter(prefix="/app", include_in_schema=False)

    @router.post("/undo")
    async def undo(body: OfEdit) -> Edited:
        return await edit(live, body, False, undoing.undo, body.edit, partial(edits.since, after=body.edit - 1))

    @router.post("/keep-recording")
    async def keep_recording(body: OfRecording, ask: bool = False) -> Edited:
        room = None if body.room is None else clean_name(body.room, "room")
        return await edit(live, body, ask, editing.keep_recording, body.recording, room, body.key)

    @router.post("/delete-recording")
    async def delete_recording(body: OfRecording, ask: bool = False) -> Edited:
        return await edit(live, body, ask, editing.delete_recording, body.recording)

    @router.post("/delete-period")
    async def delete_period(body: OfPeriod, ask: bool = False) -> Edited:
        device = live.family(body.family).id_of(body.device)
        return await edit(live, body, ask, editing.delete_period, device, body.from_ms, body.to_ms)

    @router.post("/delete-room")
    async def delete_room(body: OfRoom, ask: bool = False) -> Edited:
        return await edit(live, body, ask, editing.delete_room, clean_name(body.room, "room"), body.key)

    @router.post("/rename-room")
    async def rename_room(body: RoomName, ask: bool = False) -> Edited:
        room, name = clean_name(body.room, "room"), clean_name(body.name, "new name")
        new = body.key if body.new_floor is None else floor_key(body.new_building, body.new_floor)
        return await edit(live, body, ask, editing.rename_room, room, body.key, name, new)

    @router.post("/rename-floor")
    async def rename_floor(body: NewFloor, ask: bool = False) -> Edited:
        return await edit(live, body, ask, editing.rename_floor, body.key, floor_key(body.new_building, body.new_floor))

    @router.post("/exclude")
    async def exclude(body: Exclusion, ask: bool = False) -> Edited:
        name = clean_name(canonical_identifier(body.access_point), "access point")
        hearing = partial(scans.count_hearing, access_point=name)
        return await edit(live, body, ask, editing.exclude, name, body.excluded, hearing)

    return router
