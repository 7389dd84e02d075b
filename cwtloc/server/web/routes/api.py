"""cwtloc's own JSON API, which adds coordinates, floors and a radius."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from cwtloc.server.inputs.intake import clean_name
from cwtloc.server.live.answers import Answer
from cwtloc.server.live.state import Live, Sending
from cwtloc.server.web import downloads
from cwtloc.server.web.routes.bodies import Metres, OfDevice, Place, Reply
from cwtloc.survey.scan import Scan, by_identifier

Dbm = Annotated[float, Field(strict=True, allow_inf_nan=True)] | None
END_MS = 10**13  # the year 2286
Time = Annotated[int, Query(ge=0, lt=2**63, description="Unix milliseconds.")]
_CSV = {"text/csv": {"schema": {"type": "string"}}}


class ScanToLocate(OfDevice):
    wifi: dict[str, Dbm] = Field({}, description="BSSID to dBm, for the APs that were heard.")
    bluetooth: dict[str, Dbm] = Field({})
    time: float = Field(0, ge=0, lt=2**63, description="Unix milliseconds; the server's time if 0.")
    ages_s: dict[str, Annotated[float, Field(ge=0, le=1e8)]] = Field({}, description="Seconds since each was heard.")
    moved_m: Annotated[list[Metres], Field(min_length=2, max_length=2)] | None = Field(
        None, description="Metres along x and y since the last scan."
    )

    def scan(self, place: dict[str, Any]) -> Scan:
        sensors = {"wifi": by_identifier(self.wifi.items()), "bluetooth": by_identifier(self.bluetooth.items())}
        moved_m = (self.moved_m[0], self.moved_m[1]) if self.moved_m else None
        return Scan(self.family, self.device, self.time, sensors, place, self.ages_s, moved_m)


class ScanToLearn(ScanToLocate, Place):
    pass


class Position(BaseModel):
    room: str | None
    x: float | None = Field(description="In the survey's own unit.")
    y: float | None
    floor: str | None
    building: str | None
    confidence: float = Field(description="The probability that the room, or else the floor, is right.")
    radius_m: float | None = Field(description="The device is within this distance nine times in ten.")
    latitude: float | None = Field(
        None, description="If the floor's plan is pinned to the map, or x and y are degrees."
    )
    longitude: float | None = None


class Location(Position, Reply):
    status: Literal["ok", "unknown", "away"]
    age_s: float = Field(description="Seconds since the scan was taken. A scan that is sent again grows no younger.")


class LastRoom(BaseModel):
    room: str
    floor: str | None
    building: str | None
    time: int = Field(description="When the device was last there, in Unix milliseconds.")


class DeviceLocation(Location):
    last_room: LastRoom | None = Field(description="It follows a new room once that has held, and stays while away.")


class PastAnswer(Position):
    time: int = Field(description="Unix milliseconds.")
    location: str = Field(description="The room, or else the floor; `?` for a scan that could not be placed.")


class History(Reply):
    answers: list[PastAnswer]


def routes(live: Live) -> APIRouter:
    refused = {"model": Reply, "description": "Refused; `message` says why."}
    router = APIRouter(prefix="/api", tags=["cwtloc"], responses=dict.fromkeys((403, 404, 422, 429, 507), refused))

    @router.post("/learn")
    async def learn(body: ScanToLearn, request: Request) -> Reply:
        """Store a scan with its room, its position, or both."""
        receipt = await live.receive(body.scan(body.label()), Sending(request.scope["role"] == "owner"))
        return Reply(message=receipt.note or "ok")

    @router.post("/locate")
    async def locate(body: ScanToLocate, request: Request, smooth: bool = True) -> Location:
        """Say where a scan is: `unknown` while the family has no model. A scanner's address is never smoothed."""
        by_owner = request.scope["role"] == "owner"
        receipt = await live.receive(body.scan({}), Sending(by_owner))
        # A steady answer would tell anyone with a scanner's address where any device has just been.
        answer = receipt.steady if smooth and by_owner else receipt.alone() if receipt.alone else None
        return Location(**vars(answer or Answer()), age_s=receipt.age_s, message=receipt.note or "ok")

    @router.get("/location")
    async def location(family: str, device: str) -> DeviceLocation:
        """A device's last answer."""
        found = live.family(family).device(device)
        last, age_s = found.presence.last_room, found.silence_s + found.last_seen - found.last_fresh
        time_ms = round(1000 * found.presence.last_room_at)
        last_room = last and LastRoom(room=last.location, floor=last.floor, building=last.building, time=time_ms)
        return DeviceLocation(**vars(live.current_answer(found)), age_s=age_s, last_room=last_room)

    @router.get("/history")
    async def history(family: str, device: str, since: Time = 0, until: Time = END_MS) -> History:
        """A device's first 5,000 answers between two times."""
        group = live.family(family)
        answers = await downloads.past_answers(live.storage.history, group, group.id_of(device), (since, until))
        return History.model_validate({"answers": answers})

    @router.get("/history.csv", response_class=StreamingResponse, responses={200: {"content": _CSV}})
    async def history_csv(family: str, device: str = "", since: Time = 0, until: Time = END_MS) -> StreamingResponse:
        """Every answer between two times, of one device or of all."""
        group = live.family(family)
        devices = {clean_name(device): group.id_of(device)} if device else dict(group.ids)
        pieces = downloads.history_csv(live.storage.history, group, devices, (since, until))
        return downloads.csv_file("history.csv", pieces)

    return router
