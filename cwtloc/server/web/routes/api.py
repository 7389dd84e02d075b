"""cwtloc's own JSON API, which adds coordinates, floors and a radius."""

import time
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, Field

from cwtloc.server.live.answers import Answer
from cwtloc.server.live.state import Live
from cwtloc.server.storage import history
from cwtloc.server.web.routes.bodies import Metres, OfDevice, Place, Reply
from cwtloc.survey.scan import Scan, by_identifier

Dbm = Annotated[float, Field(strict=True, allow_inf_nan=True)] | None
MOST_ANSWERS = 5000


class ScanToLocate(OfDevice):
    wifi: dict[str, Dbm] = Field({}, description="BSSID to dBm, for the APs that were heard.")
    bluetooth: dict[str, Dbm] = Field({})
    time: float = Field(0, ge=0, lt=2**63, description="Unix milliseconds; the server's time if 0.")
    ages_s: dict[str, Annotated[float, Field(ge=0, le=1e8)]] = Field({}, description="Seconds since each was heard.")
    moved_m: tuple[Metres, Metres] | None = Field(None, description="Metres along x and y since the last scan.")

    def scan(self, place: dict[str, Any]) -> Scan:
        sensors = {"wifi": by_identifier(self.wifi.items()), "bluetooth": by_identifier(self.bluetooth.items())}
        return Scan(self.family, self.device, self.time, sensors, place, self.ages_s, self.moved_m)


class ScanToLearn(ScanToLocate, Place):
    pass


class Location(Reply):
    room: str | None
    x: float | None = Field(description="In the model's unit.")
    y: float | None
    floor: str | None
    building: str | None
    status: Literal["ok", "unknown", "away"]
    confidence: float = Field(description="The probability that the room, or else the floor, is right.")
    radius_m: float | None = Field(description="The device is within this distance nine times in ten.")
    age_s: float = Field(description="Seconds since the scan arrived.")


class PastAnswer(BaseModel):
    time: int = Field(description="Unix milliseconds.")
    location: str
    x: float | None = Field(description="Metres, whatever the model's unit.")
    y: float | None
    floor: str | None
    building: str | None
    confidence: float
    radius_m: float | None


class History(Reply):
    answers: list[PastAnswer]


def routes(live: Live) -> APIRouter:
    refused = {"model": Reply, "description": "Refused; `message` says why."}
    router = APIRouter(prefix="/api", tags=["cwtloc"], responses={"4XX": refused, 507: refused, 422: refused})

    @router.post("/learn")
    async def learn(body: ScanToLearn, request: Request) -> Reply:
        """Store a scan with its room, its position, or both."""
        await live.receive(body.scan(body.label()), request.scope["role"] == "owner")
        return Reply()

    @router.post("/locate")
    async def locate(body: ScanToLocate, request: Request, smooth: bool = True) -> Location:
        """Say where a scan is: `unknown` while the family has no model. A scanner's address is never smoothed."""
        by_owner = request.scope["role"] == "owner"
        receipt = await live.receive(body.scan({}), by_owner)
        # A steady answer would tell anyone with a scanner's address where any device has just been.
        answer = receipt.steady if smooth and by_owner else receipt.alone() if receipt.alone else None
        return Location(**vars(answer or Answer()), age_s=0, message=receipt.problem or "ok")

    @router.get("/location")
    async def location(family: str, device: str) -> Location:
        """A device's last answer."""
        found = live.family(family).device(device)
        return Location(**vars(live.current_answer(found)), age_s=time.time() - found.last_seen)

    @router.get("/history")
    async def past(family: str, device: str, since: Annotated[int, Query(ge=0, lt=2**63)] = 0) -> History:
        """A device's first 5,000 answers from a time on, in Unix milliseconds."""
        found = await live.storage.history.read(history.answers, live.family(family).id_of(device), since, MOST_ANSWERS)
        return History.model_validate({"answers": found})

    return router
