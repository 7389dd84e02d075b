"""The page itself, and the live state that it asks for every second."""

import time
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, ConfigDict

from cwtloc.server.live.devices import Device, Step
from cwtloc.server.live.families import Family
from cwtloc.server.live.state import Live
from cwtloc.server.storage import history
from cwtloc.server.surveying.learning.learner import Learner
from cwtloc.server.surveying.recording import Tap
from cwtloc.server.web.routes.bodies import Whole

STATIC = Path(__file__).parent.with_name("static")
TRAIL_S, MOST_TRAILS = 120, 20
USES = {
    "scanner": "It can only send scans. Copy it from the address bar into your scanner app, as the server's address.",
    "viewer": "It can only read answers. Copy it from the address bar into Home Assistant or a dashboard.",
}


class RecordingState(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    stretch: int
    kind: str
    place: dict[str, Any]
    wanted: int | None
    outcome: str
    stored: int
    passed_over: int
    dropped: int
    unplaced: int
    problem: str | None
    taps: list[Tap]


class DeviceState(BaseModel):
    """Times are the server's, and positions are metres on the plan."""

    name: str
    status: str
    location: str
    floor: str | None
    building: str | None
    confidence: float
    position: tuple[float, float] | None
    radius_m: float | None
    last_seen: float
    last_fresh: float
    heard: int
    label: str | None
    trail: list[Step]
    recording: RecordingState | None
    checking: dict[str, Any] | None


class LiveState(BaseModel):
    """The survey has changed when `stamp` has. `training` is the cause of a model that is being made."""

    now: float
    families: list[str]
    scanning: list[str]
    problems: list[str]
    family: str | None = None
    stamp: str = ""
    has_model: bool = False
    training: str | None = None
    devices: list[DeviceState] = []


class Stay(BaseModel):
    from_ms: int
    to_ms: int
    location: str
    floor: str | None


def _device_state(live: Live, family: Family, device: Device) -> DeviceState:
    answer, since = live.current_answer(device), time.time() - TRAIL_S
    return DeviceState(
        **vars(answer),
        name=device.name,
        location=answer.location,
        position=family.metres(answer),
        last_seen=device.last_seen,
        last_fresh=device.last_fresh,
        label=device.scan.place.get("room"),
        heard=len(device.scan.sensors["wifi"]),
        trail=[step for step in device.trail if step.time > since] if len(family.devices) <= MOST_TRAILS else [],
        recording=RecordingState.model_validate(device.recording) if device.recording else None,
        checking=device.check.truth if device.check else None,
    )


def routes(live: Live, learner: Learner) -> APIRouter:
    router, started = APIRouter(include_in_schema=False), time.time()

    @router.get("/")
    @router.get("/view/{rest:path}")
    async def page(request: Request) -> HTMLResponse:
        role, root = request.scope["role"], request.scope["root_path"]
        template = (STATIC / ("index.html" if role == "owner" else "other.html")).read_text("utf-8")
        return HTMLResponse(template.format(root=root, role=role, use=USES.get(role)))

    @router.get("/app/live")
    async def state(family: str = "") -> LiveState:
        names = sorted(live.families)
        scanning = [name for name in names if live.families[name].devices]
        problems = [each.problem for each in (live.storage.survey, live.storage.history) if each.problem]
        if not (group := live.families.get(family.strip().lower() or next(iter(scanning or names), ""))):
            return LiveState(now=time.time(), families=names, scanning=scanning, problems=problems)
        return LiveState(
            now=time.time(),
            families=names,
            scanning=scanning,
            problems=[*problems, *filter(None, [group.damage, learner.errors.get(group.name)])],
            family=group.name,
            stamp=f"{started} {group.changes}",
            has_model=group.locator is not None,
            training=learner.busy.get(group.name),
            devices=[_device_state(live, group, device) for _, device in sorted(group.devices.items())],
        )

    @router.get("/app/day")
    async def day(family: str, device: str, since: Whole) -> list[Stay]:
        number, gap_ms = live.family(family).id_of(device), round(min(1000 * live.settings.away_after_s, 1e12))
        return [Stay(**stay) for stay in await live.storage.history.read(history.stays, number, since, gap_ms)]

    return router
