"""FIND3's protocol. Refusals are HTTP 200 with `success: false`, as its scanners expect."""

import asyncio
import json
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from fastapi import APIRouter, Request, WebSocket, WebSocketDisconnect
from fastapi.responses import JSONResponse, PlainTextResponse, Response, StreamingResponse

from cwtloc.identifiers import is_mac
from cwtloc.scan import Scan
from cwtloc.server import store
from cwtloc.server.answers import AWAY, Answer, find3_scan, frame
from cwtloc.server.gate import failure
from cwtloc.server.hub import Device, Family, Hub
from cwtloc.server.retraining import Retrainer
from cwtloc.server.settings import Refusal
from cwtloc.survey.find import parse_find_scan

TAG = "FIND3"
SEND_TIMEOUT_S = 30
MALFORMED = 400  # the one failure that FIND3 does not answer with 200


def success(message: str, **payload: Any) -> JSONResponse:
    return JSONResponse({"success": True, "message": message, **payload})


async def _scan_in(request: Request) -> Scan:
    try:
        return parse_find_scan(json.loads(await request.body()))
    except (ValueError, TypeError, RecursionError) as error:
        raise Refusal(f"The body is not a scan: {error}.", MALFORMED) from error


def _with_model(family: Family) -> Family:
    if family.locator is None:
        raise Refusal(f"The family {family.name!r} has no model yet: send labelled scans from two rooms.")
    return family


def _gps(family: Family, answer: Answer) -> dict[str, float]:
    if family.locator and family.locator.metadata.degrees and answer.x is not None and answer.y is not None:
        return {"lat": answer.y, "lon": answer.x}
    return {"lat": -1, "lon": -1}


def _date(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds").replace("+00:00", "Z")


def _presence(name: str, device: Device, answer: Answer) -> dict[str, Any]:
    return {
        "device": name,
        "timestamp": _date(device.last_seen),
        "probability": answer.guesses[0]["probability"],
        "randomized": is_mac(mac := name.removeprefix("wifi-")) and mac[1] in "26ae",  # locally administered
        "num_scanners": sum(map(len, device.scan.sensors.values())),
        "active_mins": int((device.last_seen - device.first_seen) // 60),
        "first_seen": _date(device.first_seen),
    }


def scanner_routes(hub: Hub) -> APIRouter:
    """What scanners call."""
    router = APIRouter(tags=[TAG])

    @router.post("/data")
    @router.post("/learn")
    async def data(request: Request) -> Response:
        await hub.receive(await _scan_in(request), locate=request.query_params.get("justsave") != "1")
        return success("inserted data")

    @router.post("/track")
    async def track(request: Request) -> Response:
        await hub.receive(replace(await _scan_in(request), place={}))
        return success("inserted data")

    @router.post("/classify")
    async def classify(request: Request) -> Response:
        answers = await hub.receive(await _scan_in(request), push=False)
        if answers is None:
            raise Refusal("The scan is stored, but its family has no model yet: send labelled scans from two rooms.")
        return success("classified data", analysis=answers[0].analysis())

    @router.post("/passive")
    @router.post("/api/v1/settings/passive")
    async def passive() -> Response:
        raise Refusal("Passive mode is not offered by cwtloc.")

    @router.get("/ping", response_class=PlainTextResponse)
    async def ping() -> str:
        return "pong"

    @router.get("/now", response_class=PlainTextResponse)
    async def now() -> str:
        return str(round(1000 * time.time()))

    @router.get("/ws", include_in_schema=False)
    async def not_a_socket() -> Response:
        raise Refusal("Open /ws?family=F&device=D as a WebSocket.", MALFORMED)

    @router.websocket("/ws")
    async def socket(websocket: WebSocket, family: str = "", device: str = "") -> None:
        try:
            family, device = store.clean_name(family, "family"), store.clean_name(device, "device")
            with hub.subscribers.subscribe(family, device) as frames:
                if family in hub.families and (known := hub.families[family].devices.get(device)):
                    frames.put_nowait(json.dumps(frame(known.scan, hub.current_answer(known))))
                await websocket.accept()
                await _relay(frames, websocket)
        except Refusal as refusal:
            await websocket.send_denial_response(failure(str(refusal), 429 if refusal.status == 429 else MALFORMED))

    return router


async def _relay(frames: asyncio.Queue[str], websocket: WebSocket) -> None:
    """Send frames until the subscriber leaves or stops reading. What it sends is ignored."""

    async def send() -> None:
        with suppress(TimeoutError, WebSocketDisconnect, RuntimeError):
            while True:
                await asyncio.wait_for(websocket.send_text(await frames.get()), SEND_TIMEOUT_S)

    async def listen() -> None:
        while (await websocket.receive())["type"] != "websocket.disconnect":
            pass

    tasks = [asyncio.create_task(send()), asyncio.create_task(listen())]
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()


def query_routes(hub: Hub, retrainer: Retrainer) -> APIRouter:
    """What Home Assistant, dashboards and scripts call."""
    router = APIRouter(prefix="/api/v1", tags=[TAG])

    @router.get("/location_basic/{family}/{device:path}")
    async def location_basic(family: str, device: str) -> Response:
        group = _with_model(hub.family(family))
        found = group.device(device)
        answer = hub.current_answer(found)
        seen = int(time.time() - found.last_seen)
        data = {
            "loc": answer.location,
            "prob": answer.guesses[0]["probability"],
            "seen": seen,
            "gps": _gps(group, answer),
        }
        return success("ok", data=data)

    @router.get("/location/{family}/{device:path}")
    async def location(family: str, device: str) -> Response:
        found = _with_model(hub.family(family)).device(device)
        return success("got location", sensors=find3_scan(found.scan), analysis=hub.current_answer(found).analysis())

    @router.get("/locations/{family:path}")
    async def locations(family: str) -> Response:
        listed = [
            {"device": name, "sensors": find3_scan(device.scan), "prediction": hub.current_answer(device).guesses[0]}
            for name, device in _with_model(hub.family(family)).devices.items()
        ]
        return success("got locations", locations=listed)

    @router.get("/by_location/{family:path}")
    async def by_location(
        family: str,
        history: float = 120,
        randomized: bool = True,
        probability: float = 0,
        num_scanners: int = 0,
        active_mins: int = 0,
    ) -> Response:
        group = _with_model(hub.family(family))
        newest = max((device.last_seen for device in group.devices.values()), default=0)
        least = {"probability": probability, "num_scanners": num_scanners, "active_mins": active_mins}
        present, gps = defaultdict(list), {}
        for name, device in group.devices.items():
            answer = hub.current_answer(device)
            entry = _presence(name, device, answer)
            recent = newest - device.last_seen <= 60 * history
            if recent and (randomized or not entry["randomized"]) and all(entry[key] >= least[key] for key in least):
                present[answer.location].append(entry)
                gps[answer.location] = _gps(group, answer)
        listed = [
            {"location": name, "gps": gps[name], "total": len(present[name]), "devices": present[name]}
            for name in sorted(present, key=lambda name: (name == AWAY, name))
        ]
        return success("got locations", locations=listed)

    @router.get("/devices/{family:path}")
    async def devices(family: str) -> Response:
        return success("got devices", devices=sorted(hub.family(family).devices))

    @router.get("/calibrate/{family:path}")
    async def calibrate(family: str) -> Response:
        if error := await retrainer.train(hub.family(family)):
            raise Refusal(error)
        return success("calibrated data")

    @router.get("/efficacy/{family:path}")
    async def efficacy(family: str) -> Response:
        raise Refusal("efficacy is not offered by cwtloc: the page's Survey tab shows held-out accuracy.")

    @router.get("/data/{family:path}")
    async def labelled_data(family: str) -> Response:
        name = hub.family(family).name

        def pieces() -> Iterator[str]:
            with closing(hub.database.connect()) as connection:
                yield '{"success":true,"message":"got data","data":['
                for number, line in enumerate(store.labelled_scans_json(connection, name)):
                    yield f",\n{line}" if number else line
                yield "]}"

        return StreamingResponse(pieces(), media_type="application/json")

    return router
