"""Placing receivers, and choosing the devices that they follow."""

import time

from fastapi import APIRouter
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from cwtloc.server.inputs.intake import clean_name
from cwtloc.server.live import forgetting
from cwtloc.server.live.families import Family
from cwtloc.server.live.receivers.following import digest_of, safe_name
from cwtloc.server.live.state import Live
from cwtloc.server.settings import MAX_DEVICES, Refusal
from cwtloc.server.storage import receivers
from cwtloc.server.storage.rows import RECEIVERS
from cwtloc.server.surveying import editing
from cwtloc.server.web.routes.bodies import Metres, OfDevice, OfFloor, Reply
from cwtloc.server.web.routes.edits import Edited, edit
from cwtloc.server.web.routes.find3_scanners import REFUSALS, TAG
from cwtloc.server.web.routes.recordings import MOST_SCANS, require_on_plan
from cwtloc.text import quoted

MOST_LISTED = 30


class OfReceiver(OfFloor):
    receiver: str
    room: str | None = None
    x: Metres | None = None
    y: Metres | None = None


class ToFollow(OfDevice):
    digest: str = Field(pattern="^[0-9a-f]{24}$")


class PassiveSettings(BaseModel):
    family: str
    device: str = Field("", description="Such as `wifi-60:57:18:3d:b8:14`. It is followed from now on.")
    location: str = Field("", description="The room to record it in, until this is sent again without one.")


def routes(live: Live) -> APIRouter:
    router = APIRouter()

    async def follow(family: Family, digest: str, name: str) -> None:
        if len(picked := family.receivers.following.picked) >= MAX_DEVICES:
            raise Refusal(f"The family has reached its limit of {MAX_DEVICES:,} devices.", 429)
        scanning = (each.name for each in family.devices.values() if RECEIVERS not in each.scan.sensors)
        if name in {*picked.values(), *family.receivers.following.enrolled(), *scanning}:
            raise Refusal(f"Another device is called {quoted(name)}: choose another name.")
        await live.storage.history.write(receivers.follow, family.name, digest, name)
        picked[digest] = name

    @router.post("/app/change-receiver", include_in_schema=False)
    async def change_receiver(body: OfReceiver, ask: bool = False) -> Edited:
        changes: dict[str, object] = {} if body.room is None else {"room": clean_name(body.room, "room")}
        if body.x is not None and body.y is not None:
            if body.key not in (family := live.family(body.family)).plans:
                raise Refusal("Add a plan of that floor first.", 404)
            require_on_plan(family, body.model_dump())
            changes |= {"floor": body.key, "position": (body.x, body.y)}
        return await edit(live, body, ask, editing.change_receiver, body.receiver, changes)

    @router.post("/app/forget-receiver", include_in_schema=False)
    async def forget_receiver(body: OfReceiver, ask: bool = False) -> Edited:
        return await edit(live, body, ask, editing.change_receiver, body.receiver, None)

    @router.get("/app/nearby", include_in_schema=False)
    async def nearby(family: str) -> JSONResponse:
        """The loudest of the devices that are not followed."""
        found = sorted(live.family(family).receivers.following.nearby().items(), key=lambda each: -each[1].dbm)
        return JSONResponse([{"digest": digest, **each._asdict()} for digest, each in found[:MOST_LISTED]])

    @router.post("/app/follow", include_in_schema=False)
    async def follow_device(body: ToFollow) -> Reply:
        await follow(live.family(body.family), body.digest, name := safe_name(body.device))
        return Reply(message=f"The receivers follow {name} now.")

    @router.post("/app/unfollow", include_in_schema=False)
    async def unfollow_device(body: OfDevice) -> Reply:
        await forgetting.unfollow(live, live.family(body.family), safe_name(body.device))
        return Reply(message="It is no longer followed. Its history stays until it expires, or you erase it.")

    @router.post("/api/v1/settings/passive", tags=[TAG], responses=REFUSALS)
    async def passive_settings(body: PassiveSettings) -> Reply:
        """Follow a device that the receivers hear, and start or end a recording of it."""
        family = live.family(body.family)
        if not body.device.strip():
            return Reply(message="cwtloc needs no window: it makes a scan each second.")
        if not (name := family.receivers.following.name_of(body.device.strip())):
            await follow(family, digest_of(body.device.strip()), name := safe_name(body.device))
        if device := family.devices.get(name):
            await live.recorder.end(device.recording, "done")
        if body.location.strip():
            if not device:
                raise Refusal(f"{name} is followed now, but has not been heard yet: try again in a moment.")
            await live.recorder.start(
                family, device, {"room": clean_name(body.location, "room")}, MOST_SCANS, time.time()
            )
        return Reply(message=f"{name} is {'being recorded' if body.location.strip() else 'followed'}.")

    return router
