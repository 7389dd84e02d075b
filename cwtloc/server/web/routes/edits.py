"""The owner's edits. With `ask`, each only says what it would do."""

import asyncio
import sqlite3
from collections.abc import Callable
from typing import Annotated, Any, Self

from fastapi import APIRouter, Query, Request
from fastapi.responses import Response
from pydantic import Field

from cwtloc.server.inputs.intake import clean_name
from cwtloc.server.live.families import Family
from cwtloc.server.live.state import Live
from cwtloc.server.settings import Refusal
from cwtloc.server.storage import edits, plans
from cwtloc.server.surveying import editing
from cwtloc.server.surveying.pictures import checked_picture
from cwtloc.server.web.routes.bodies import Metres, OfDevice, OfFamily, OfFloor, Reply, Whole, floor_key
from cwtloc.survey.identifiers import canonical_identifier
from cwtloc.text import counted

Width = Annotated[float, Field(ge=editing.WIDTHS_M[0], le=editing.WIDTHS_M[1])]


class Edited(Reply):
    """`edit` is what undoes it."""

    scans: int
    edit: int | None = None

    @classmethod
    def of(cls, edit: edits.Edit, number: int | None) -> Self:
        count = counted(edit.scans, "scan")
        message = f"{edit.words} It touches {count}." if number is None else f"Done: {edit.words} It touched {count}."
        return cls(message=message, scans=edit.scans, edit=number)


class OfStretch(OfFamily):
    stretch: Whole


class OfPeriod(OfDevice):
    from_ms: Whole
    to_ms: Whole


class OfRoom(OfFloor):
    room: str


class RoomName(OfRoom):
    name: str
    new_building: str | None = None
    new_floor: str | None = None


class Exclusion(OfFamily):
    access_point: str
    excluded: bool = True


class Upload(OfFloor):
    width_m: Width | None = None
    ask: bool = False


class Scale(OfFloor):
    width_m: Width


class LineUp(OfFloor):
    """Two of: a position's x and y, and the x and y of where it belongs on the picture."""

    matches: list[tuple[Metres, Metres, Metres, Metres]] = Field(min_length=2, max_length=2)


class FloorName(OfFloor):
    new_building: str = ""
    new_floor: str = ""


class OfEdit(OfFamily):
    edit: Whole


def _require_no_recording(family: Family) -> None:
    """Its label would go on in the old name or scale."""
    for device in family.devices.values():
        if device.recording and device.recording.active:
            raise Refusal(f"{device.name} is recording: let that end first.", 409)


def routes(live: Live) -> APIRouter:
    router, survey = APIRouter(prefix="/app", include_in_schema=False), live.storage.survey

    async def edit(body: OfFamily, ask: bool, make: Callable[..., edits.Edit], *arguments: Any) -> Edited:
        family = live.family(body.family)
        _require_no_recording(family)
        if ask:
            return Edited.of(await survey.read(make, family.name, *arguments), None)

        def work(connection: sqlite3.Connection) -> Edited:
            made = make(connection, family.name, *arguments)
            return Edited.of(made, edits.apply(connection, family.name, made))

        reply = await survey.write(work)
        live.note_change(family)
        return reply

    @router.post("/undo")
    async def undo(body: OfEdit) -> Reply:
        _require_no_recording(family := live.family(body.family))
        undone = await survey.write(edits.undo, family.name, body.edit)
        live.note_change(family)
        return Reply(message=f"Undone: {undone['words']}")

    @router.post("/delete-stretch")
    async def delete_stretch(body: OfStretch, ask: bool = False) -> Edited:
        return await edit(body, ask, editing.delete_stretch, body.stretch)

    @router.post("/delete-period")
    async def delete_period(body: OfPeriod, ask: bool = False) -> Edited:
        device = live.family(body.family).id_of(body.device)
        return await edit(body, ask, editing.delete_period, device, body.from_ms, body.to_ms)

    @router.post("/delete-room")
    async def delete_room(body: OfRoom, ask: bool = False) -> Edited:
        return await edit(body, ask, editing.delete_room, clean_name(body.room, "room"), body.key)

    @router.post("/rename-room")
    async def rename_room(body: RoomName, ask: bool = False) -> Edited:
        room, name = clean_name(body.room, "room"), clean_name(body.name, "new name")
        new = body.key if body.new_floor is None else floor_key(body.new_building, body.new_floor)
        return await edit(body, ask, editing.rename_room, room, body.key, name, new)

    @router.post("/exclude")
    async def exclude(body: Exclusion, ask: bool = False) -> Edited:
        name = clean_name(canonical_identifier(body.access_point), "access point")
        return await edit(body, ask, editing.exclude, name, body.excluded)

    @router.get("/picture")
    async def picture(number: Whole) -> Response:
        image, media_type = await survey.read(plans.picture, number)
        return Response(image, media_type=media_type, headers={"cache-control": "private, max-age=3600"})

    @router.put("/plan")
    async def upload_plan(plan: Annotated[Upload, Query()], request: Request) -> Edited:
        """The picture is not sent to ask."""
        if plan.ask:
            return await edit(plan, True, editing.set_picture, plan.key, 0, 1, plan.width_m)
        media_type, aspect = await asyncio.to_thread(checked_picture, content := await request.body())
        live.family(plan.family, create=True)

        def make(connection: sqlite3.Connection, family: str) -> edits.Edit:
            picture = plans.add_picture(connection, media_type, content)
            return editing.set_picture(connection, family, plan.key, picture, aspect, plan.width_m)

        return await edit(plan, False, make)

    @router.post("/delete-plan")
    async def delete_plan(body: OfFloor, ask: bool = False) -> Edited:
        return await edit(body, ask, editing.delete_plan, body.key)

    @router.post("/rescale-plan")
    async def rescale_plan(body: Scale, ask: bool = False) -> Edited:
        return await edit(body, ask, editing.rescale, body.key, body.width_m)

    @router.post("/line-up-plan")
    async def line_up_plan(body: LineUp, ask: bool = False) -> Edited:
        matches = (editing.Match(complex(*match[:2]), complex(*match[2:])) for match in body.matches)
        return await edit(body, ask, editing.line_up, body.key, *matches)

    @router.post("/rename-floor")
    async def rename_floor(body: FloorName, ask: bool = False) -> Edited:
        return await edit(body, ask, editing.rename_floor, body.key, floor_key(body.new_building, body.new_floor))

    return router
