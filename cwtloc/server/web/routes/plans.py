"""The owner's edits to floor plans. With `ask`, each only says what it would do."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.responses import Response
from pydantic import Field

from cwtloc.server.live.state import Live
from cwtloc.server.settings import Refusal
from cwtloc.server.storage.plans import add_picture, picture
from cwtloc.server.surveying import plans
from cwtloc.server.surveying.pictures import checked_picture
from cwtloc.server.web.routes.bodies import Metres, OfFloor, Whole
from cwtloc.server.web.routes.edits import Edited, edit


class Upload(OfFloor):
    width_m: float | None = None
    ask: bool = False


class Scale(OfFloor):
    width_m: float


class TwoPoints(OfFloor):
    """Each has a position's x and y, and where that belongs: on the picture, or by latitude and longitude."""

    points: list[tuple[Metres, Metres, Metres, Metres]] = Field(min_length=2, max_length=2)


def routes(live: Live) -> APIRouter:
    router = APIRouter(prefix="/app", include_in_schema=False)

    @router.get("/picture")
    async def plan_picture(number: Whole) -> Response:
        image, media_type = await live.storage.survey.read(picture, number)
        return Response(image, media_type=media_type, headers={"cache-control": "private, max-age=3600"})

    @router.put("/plan")
    async def upload_plan(plan: Annotated[Upload, Query()], request: Request) -> Edited:
        """The picture is not sent to ask."""
        if plan.ask:
            return await edit(live, plan, True, plans.set_picture, plan.key, 0, 1, plan.width_m)
        media_type, aspect = await asyncio.to_thread(checked_picture, content := await request.body())
        live.family(plan.family, create=True)
        stored = lambda connection, _: add_picture(connection, media_type, content)  # noqa: E731
        return await edit(live, plan, False, plans.set_picture, plan.key, stored, aspect, plan.width_m)

    @router.post("/delete-plan")
    async def delete_plan(body: OfFloor, ask: bool = False) -> Edited:
        return await edit(live, body, ask, plans.delete_plan, body.key)

    @router.post("/rescale-plan")
    async def rescale_plan(body: Scale, ask: bool = False) -> Edited:
        return await edit(live, body, ask, plans.rescale, body.key, body.width_m)

    @router.post("/line-up-plan")
    async def line_up_plan(body: TwoPoints, ask: bool = False) -> Edited:
        return await edit(live, body, ask, plans.line_up, body.key, body.points)

    @router.post("/pin-plan")
    async def pin_plan(body: TwoPoints, ask: bool = False) -> Edited:
        if any(abs(latitude) >= 90 or abs(longitude) > 180 for _, _, latitude, longitude in body.points):
            raise Refusal("A latitude lies between -90 and 90, and a longitude between -180 and 180.")
        return await edit(live, body, ask, plans.pin, body.key, tuple(body.points))

    @router.post("/unpin-plan")
    async def unpin_plan(body: OfFloor, ask: bool = False) -> Edited:
        return await edit(live, body, ask, plans.pin, body.key, ())

    return router
