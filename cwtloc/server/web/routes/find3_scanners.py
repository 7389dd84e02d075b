"""What FIND3's scanners call. Refusals are HTTP 200 with `success: false`, as they expect."""

import asyncio
import json
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from fastapi import APIRouter, Request, WebSocket, WebSocketDisconnect
from fastapi.responses import PlainTextResponse

from cwtloc.readers.formats.find import parse_find_scan
from cwtloc.server.inputs.intake import clean_name
from cwtloc.server.live.answers import frame
from cwtloc.server.live.receivers.receivers import Reading
from cwtloc.server.live.state import Live, Receipt, Sending
from cwtloc.server.live.subscribers import Frames
from cwtloc.server.settings import MAX_READINGS, Refusal
from cwtloc.server.storage.addresses import Addresses
from cwtloc.server.web.access import failure
from cwtloc.server.web.routes.bodies import Reply
from cwtloc.server.web.routes.find3_replies import Analysis, Classified, Find3Scan
from cwtloc.survey.scan import Scan

TAG = "FIND3"
SEND_TIMEOUT_S = 30
PASSIVE_LASTS_S = 90.0  # FIND3's own window
MALFORMED = 400  # the one failure that FIND3 does not answer with 200
REFUSALS: dict[int | str, dict[str, Any]] = {
    status: {"model": Reply, "description": "Refused; `message` says why."} for status in (MALFORMED, 403, 422)
}
# Declared by hand, since the routes also take old FIND's shape, and whatever the content type says.
_BODY = {"requestBody": {"required": True, "content": {"application/json": {"schema": Find3Scan.model_json_schema()}}}}


def _scan_in(request: Request) -> Scan:
    try:
        return parse_find_scan(json.loads(request.scope["body"]))
    except (ValueError, TypeError, RecursionError) as error:
        raise Refusal(f"The body is not a scan: {error}.", MALFORMED) from error


def routes(live: Live, addresses: Addresses) -> APIRouter:
    router = APIRouter(tags=[TAG], responses=REFUSALS)

    async def receive(request: Request, scan: Scan, **how: bool) -> Receipt:
        return await live.receive(scan, Sending(request.scope["role"] == "owner", True, **how))

    @router.post("/data", name="send_scan", openapi_extra=_BODY)
    @router.post("/learn", name="send_labelled_scan", openapi_extra=_BODY)
    async def data(request: Request, justsave: str = "") -> Reply:
        """Take a scan, and its label if it has one. With `justsave=1`, it is not located."""
        receipt = await receive(request, _scan_in(request), locate=justsave != "1")
        return Reply(message=receipt.note or "inserted data")

    @router.post("/track", openapi_extra=_BODY)
    async def track(request: Request) -> Reply:
        """Take a scan without its label."""
        receipt = await receive(request, replace(_scan_in(request), place={}))
        return Reply(message=receipt.note or "inserted data")

    @router.post("/classify", response_model_exclude_none=True, openapi_extra=_BODY)
    async def classify(request: Request) -> Classified:
        """Take a scan, and answer for it alone."""
        receipt = await receive(request, _scan_in(request), push=False)
        if receipt.alone is None:
            raise Refusal("The scan was taken, but its family has no model yet: send labelled scans from two rooms.")
        return Classified(message=receipt.note or "classified data", analysis=Analysis.of(receipt.alone()))

    @router.post("/passive", openapi_extra=_BODY)
    async def passive(request: Request) -> Reply:
        """Take what a fixed receiver heard: `d` is the receiver, and `s` has each device's dBm."""
        scan = _scan_in(request)
        if sum(map(len, scan.sensors.values())) > MAX_READINGS:
            raise Refusal(f"A report is limited to {MAX_READINGS:,} readings.")
        name = clean_name(scan.family, "family")
        note = None if name in live.families else live.new_family(name)
        receivers = live.families[name].receivers
        receivers.health[receivers.add(scan.device)].heard_at = time.time()
        for kind, heard in scan.sensors.items():
            for device, dbm in heard.items():
                receivers.hear(Reading(scan.device, f"{kind}-{device}", dbm, PASSIVE_LASTS_S))
        return Reply(message=note or "inserted fingerprint")

    @router.get("/ping", response_class=PlainTextResponse)
    async def ping() -> str:
        return "pong"

    @router.get("/now", response_class=PlainTextResponse)
    async def now() -> str:
        return str(round(1000 * time.time()))

    @router.get("/ws", include_in_schema=False)
    async def not_a_socket() -> Reply:
        raise Refusal("Open /ws?family=F&device=D as a WebSocket.", MALFORMED)

    @router.websocket("/ws")
    async def socket(websocket: WebSocket, family: str = "", device: str = "") -> None:
        role, secret = websocket.scope["role"], websocket.scope["root_path"][1:]
        try:
            family, device = clean_name(family, "family"), clean_name(device, "device")
            # The Android app needs a socket, but could name anyone's device, so a scanner's stays silent.
            with live.subscribers.subscribe("" if role == "scanner" else family, device) as frames:
                if (
                    role != "scanner"
                    and family in live.families
                    and (known := live.families[family].devices.get(device))
                ):
                    frames.put_nowait((known.scan, live.current_answer(known), None))
                await websocket.accept()
                await _relay(frames, websocket, lambda: addresses.role_of(secret) == role)
        except Refusal as refusal:
            await websocket.send_denial_response(failure(str(refusal), 429 if refusal.status == 429 else MALFORMED))

    return router


async def _relay(frames: Frames, websocket: WebSocket, is_allowed: Callable[[], bool]) -> None:
    """Send frames until the subscriber leaves, stops reading or loses its address. What it sends is ignored."""

    async def send() -> None:
        with suppress(TimeoutError, WebSocketDisconnect, RuntimeError):
            while (latest := await frames.get()) and is_allowed():
                text = json.dumps(frame(*latest, with_scan=websocket.scope["role"] == "owner"))
                await asyncio.wait_for(websocket.send_text(text), SEND_TIMEOUT_S)

    async def listen() -> None:
        while (await websocket.receive())["type"] != "websocket.disconnect":
            pass

    tasks = [asyncio.create_task(send()), asyncio.create_task(listen())]
    try:
        while is_allowed() and not any(task.done() for task in tasks):
            await asyncio.wait(tasks, timeout=2, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
