"""The page itself, and the live state that it asks for every second."""

import time
from collections import Counter
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse, JSONResponse

from cwtloc.server.live.devices import Device
from cwtloc.server.live.families import Family
from cwtloc.server.live.presence import Whereabouts
from cwtloc.server.live.state import Live
from cwtloc.server.storage import history
from cwtloc.server.storage.rows import RECEIVERS, main_readings
from cwtloc.server.surveying.learning.learner import Learner
from cwtloc.server.web.routes.bodies import Whole

STATIC = Path(__file__).parent.with_name("static")
TRAIL_S, MOST_TRAILS = 120, 20
DAMAGED = "The model that answered is damaged. Choose another on the Survey tab, or start the server with --model."
_OF_RECORDING = (
    "id",
    "kind",
    "place",
    "wanted",
    "outcome",
    "stored",
    "passed_over",
    "dropped",
    "unplaced",
    "problem",
    "taps",
)


def _device_state(live: Live, family: Family, device: Device, by_owner: bool) -> dict[str, Any]:
    """Times are the server's, and positions are metres on the plan."""
    answer, presence, since = live.current_answer(device), device.presence, time.time() - TRAIL_S
    state = {name: getattr(answer, name) for name in ("status", "floor", "building", "confidence", "radius_m")}
    state |= {name: getattr(device, name) for name in ("name", "last_seen", "last_fresh")}
    signal = family.receivers.signals.get(device.name)
    room = presence.now if presence.now and answer.status == "ok" and presence.now == presence.last_room else None
    state |= {
        "location": room.location if room else answer.location,
        "is_moving": bool(room) and room != Whereabouts.of(answer),
        "last_room": presence.last_room and {**presence.last_room._asdict(), "time": presence.last_room_at},
        "position": family.metres(answer),
        "trail": [step for step in device.trail if step.time > since] if len(family.devices) <= MOST_TRAILS else [],
        "heard": len(main_readings(device.scan.sensors)),
        "method": signal and signal.method if RECEIVERS in device.scan.sensors else "scanner",
    }
    if by_owner:
        state |= {
            "label": device.scan.place.get("room"),
            "hint": family.hint(device.scan, live.settings.bluetooth),
            "recording": device.recording and {name: getattr(device.recording, name) for name in _OF_RECORDING},
            "check": device.check and {"place": device.check.truth, "lapsed": device.check.lapsed},
        }
    return state


def _receivers_state(live: Live, family: Family) -> dict[str, Any] | None:
    """None for a family that has nothing to do with receivers."""
    receivers = family.receivers
    if not receivers.placements and family.name != live.settings.receivers_family:
        return None
    surveyed = receivers.surveyed_map()
    hearing = Counter(
        key
        for signal in receivers.signals.values()
        if time.time() - signal.time_s < TRAIL_S
        for key in signal.levels_dbm
    )
    return {
        "has_broker": live.can_hear_receivers(family),
        "health": {
            key: {"online": health.is_online, "heard_at": health.heard_at, "devices": hearing[key]}
            | {"is_unsurveyed": surveyed is not None and key not in surveyed.columns and key in receivers.layout}
            for key, health in receivers.health.items()
        },
        "picked": sorted(set(receivers.following.picked.values())),
        "enrolled": sorted(receivers.following.enrolled()),
    }


def routes(live: Live, learner: Learner) -> APIRouter:
    router, started = APIRouter(include_in_schema=False), time.time()

    @router.get("/")
    @router.get("/view/{rest:path}")
    async def page(request: Request) -> HTMLResponse:
        role, root = request.scope["role"], request.scope["root_path"]
        template = (STATIC / ("scanner.html" if role == "scanner" else "index.html")).read_text("utf-8")
        return HTMLResponse(template.format(root=root, role=role))

    @router.get("/app/live")
    async def state(request: Request, family: str = "") -> JSONResponse:
        """The survey has changed when `stamp` has."""
        names, by_owner = sorted(live.families), request.scope["role"] == "owner"
        scanning = [name for name in names if live.families[name].devices]
        problems = [live.storage.survey.problem, live.storage.history.problem]
        reply = {"now": time.time(), "families": names, "scanning": scanning, "family": None, "devices": []}
        if group := live.families.get(family.strip().lower() or next(iter(scanning or names), "")):
            problems += [learner.errors.get(group.name), DAMAGED if group.model and not group.locator else None]
            reply |= {
                "family": group.name,
                "stamp": f"{started} {group.changes}",
                "has_model": bool(group.locator or group.receivers.placements),
                "has_own_model": group.locator is not None,
                "receivers": _receivers_state(live, group) if by_owner else None,
                "training": learner.training == group.name,
                "devices": [
                    _device_state(live, group, device, by_owner) for _, device in sorted(group.devices.items())
                ],
            }
        return JSONResponse(reply | {"problems": [*filter(None, problems)] if by_owner else []})

    @router.get("/app/day")
    async def day(family: str, device: str, since: Whole) -> JSONResponse:
        number, gap_ms = live.family(family).id_of(device), round(min(1000 * live.settings.away_after_s, 1e12))
        return JSONResponse(await live.storage.history.read(history.stays, number, since, gap_ms))

    return router
