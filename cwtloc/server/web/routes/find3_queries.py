"""What Home Assistant, dashboards and scripts written for FIND3 call."""

from collections import defaultdict
from datetime import UTC, datetime

from fastapi import APIRouter, Request
from fastapi.responses import StreamingResponse

from cwtloc.server.live.answers import AWAY, Answer, find3_scan
from cwtloc.server.live.devices import Device
from cwtloc.server.live.families import Family
from cwtloc.server.live.state import Live
from cwtloc.server.settings import Refusal
from cwtloc.server.storage import families, summary
from cwtloc.server.surveying.learning.learner import Learner
from cwtloc.server.web.downloads import find3_json
from cwtloc.server.web.routes import find3_replies as replies
from cwtloc.server.web.routes.bodies import Reply
from cwtloc.server.web.routes.find3_scanners import REFUSALS, TAG
from cwtloc.survey.identifiers import is_mac
from cwtloc.text import quoted


def _with_model(family: Family) -> Family:
    if family.locator is None and not family.receivers.placements:
        raise Refusal(f"The family {quoted(family.name)} has no model yet: send labelled scans from two rooms.")
    return family


def _gps(answer: Answer) -> replies.Gps:
    is_mapped = answer.latitude is not None and answer.longitude is not None
    return replies.Gps.model_validate({"lat": answer.latitude, "lon": answer.longitude} if is_mapped else {})


def _date(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds").replace("+00:00", "Z")


def _presence(device: Device, answer: Answer) -> replies.Presence:
    return replies.Presence(
        device=device.name,
        timestamp=_date(device.last_seen),
        probability=answer.guesses[0]["probability"],
        randomized=is_mac(mac := device.name.removeprefix("wifi-")) and mac[1] in "26ae",  # locally administered
        num_scanners=sum(map(len, device.scan.sensors.values())),
        active_mins=int((device.last_seen - device.first_seen) // 60),
        first_seen=_date(device.first_seen),
    )


def routes(live: Live, learner: Learner) -> APIRouter:
    router = APIRouter(prefix="/api/v1", tags=[TAG], responses=REFUSALS)

    def named(family: str, device: str) -> Device:
        """Either name may hold a slash."""
        while "/" in device and device.lower() not in getattr(live.families.get(family.lower()), "devices", ()):
            part, _, rest = device.partition("/")
            if not any(name.startswith(f"{family}/{part}".lower()) for name in live.families):
                break
            family, device = f"{family}/{part}", rest
        return _with_model(live.family(family)).device(device)

    @router.get("/location_basic/{family}/{device:path}")
    async def location_basic(family: str, device: str) -> replies.LocatedBasic:
        found = named(family, device)
        answer, seen = live.current_answer(found), int(found.silence_s)
        data = replies.Basic(loc=answer.location, prob=answer.guesses[0]["probability"], seen=seen, gps=_gps(answer))
        return replies.LocatedBasic(data=data)

    @router.get("/location/{family}/{device:path}", response_model_exclude_none=True)
    async def find3_location(family: str, device: str, request: Request) -> replies.Located:
        found = named(family, device)
        sensors = find3_scan(found.scan, request.scope["role"] == "owner")
        analysis = replies.Analysis.of(live.current_answer(found))
        return replies.Located(message="got location", sensors=sensors, analysis=analysis)

    @router.get("/locations/{family:path}")
    async def locations(family: str, request: Request) -> replies.Locations:
        listed = [
            replies.DeviceGuess(
                device=name,
                sensors=find3_scan(device.scan, request.scope["role"] == "owner"),
                prediction=replies.Guess(**live.current_answer(device).guesses[0]),
            )
            for name, device in _with_model(live.family(family)).devices.items()
        ]
        return replies.Locations(message="got locations", locations=listed)

    @router.get("/by_location/{family:path}")
    async def by_location(
        family: str,
        history: float = 120,
        randomized: bool = True,
        probability: float = 0,
        num_scanners: int = 0,
        active_mins: int = 0,
    ) -> replies.Gatherings:
        group = _with_model(live.family(family))
        newest = max((device.last_seen for device in group.devices.values()), default=0)
        least = {"probability": probability, "num_scanners": num_scanners, "active_mins": active_mins}
        present, gps = defaultdict(list), {}
        for device in group.devices.values():
            entry = _presence(device, answer := live.current_answer(device))
            is_wanted = (randomized or not entry.randomized) and all(getattr(entry, key) >= least[key] for key in least)
            if is_wanted and newest - device.last_seen <= 60 * history:
                present[answer.location].append(entry)
                gps[answer.location] = _gps(answer)
        listed = [
            replies.Gathering(location=name, gps=gps[name], total=len(present[name]), devices=present[name])
            for name in sorted(present, key=lambda name: (name == AWAY, name))
        ]
        return replies.Gatherings(message="got locations", locations=listed)

    @router.get("/devices/{family:path}")
    async def devices(family: str) -> replies.Devices:
        return replies.Devices(message="got devices", devices=sorted(live.family(family).devices))

    @router.get("/calibrate/{family:path}")
    async def calibrate(family: str) -> Reply:
        group = live.family(family)
        if error := await learner.refit(group):
            raise Refusal(error)
        stored = await live.storage.survey.read(families.get, group.name)
        if any(each["is_held"] for each in await live.storage.survey.read(summary.recordings, group.name)):
            raise Refusal("A recording sounds like another room, and waits for your say on the page.")
        if not stored.own_model and not group.receivers.maps:
            raise Refusal("There is nothing to train on: send labelled scans from two rooms.")
        if stored.chosen_model:
            raise Refusal("The model that you chose goes on answering, and the new one waits for your say on the page.")
        return Reply(message="calibrated data")

    @router.get("/efficacy/{family:path}")
    async def efficacy(family: str) -> Reply:
        raise Refusal("efficacy is not offered by cwtloc: the page's Survey tab shows held-out accuracy.")

    @router.get("/data/{family:path}", response_model=replies.LabelledScans)
    async def labelled_data(family: str) -> StreamingResponse:
        return StreamingResponse(find3_json(live.storage.survey, live.family(family)), media_type="application/json")

    return router
