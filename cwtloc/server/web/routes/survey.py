"""The survey and its models: seeing, choosing and downloading them."""

import asyncio
from weakref import WeakKeyDictionary

from fastapi import APIRouter
from fastapi.responses import FileResponse, JSONResponse, StreamingResponse

from cwtloc.server.live.families import Family
from cwtloc.server.live.state import Live
from cwtloc.server.settings import Refusal
from cwtloc.server.storage import checks
from cwtloc.server.surveying.learning import choosing
from cwtloc.server.surveying.learning.learner import Learner
from cwtloc.server.web import downloads, overview
from cwtloc.server.web.routes.bodies import OfFamily, Reply, Whole
from cwtloc.server.web.routes.edits import Edited, require_no_recording


class OfModel(OfFamily):
    model: Whole


def routes(live: Live, learner: Learner) -> APIRouter:
    router, storage = APIRouter(prefix="/app", include_in_schema=False), live.storage
    kept, turn = WeakKeyDictionary[Family, overview.Totals](), asyncio.Lock()

    async def totals(family: Family) -> overview.Totals:
        async with turn:
            if family not in kept or kept[family].changes != family.changes:
                kept[family] = await storage.survey.read(overview.totals, family)
            return kept[family]

    @router.get("/site")
    async def site(family: str) -> JSONResponse:
        return JSONResponse(overview.site(group := live.family(family), await totals(group)))

    @router.get("/survey")
    async def survey(family: str, recordings: Whole = 20) -> JSONResponse:
        group = live.family(family)
        found, upkeep = await storage.history.read(checks.of_family, group.name), learner.upkeeps.get(group.name)
        shown = await storage.survey.read(
            overview.overview, group, group.names(), found, await totals(group), recordings
        )
        noticed = upkeep and {"lines": upkeep.lines, "proposes": bool(upkeep.readings), "shortfalls": upkeep.shortfalls}
        return JSONResponse(shown | {"noticed": noticed})

    @router.post("/use-model")
    async def use_model(body: OfModel, ask: bool = False) -> Edited:
        require_no_recording(family := live.family(body.family))
        edit, number = await choosing.choose(live, family, body.model, ask)
        await live.note_edit(family)
        words = "It answers until you choose another, and no scan is touched." if ask else "That model answers now."
        return Edited.of(edit, number) if edit else Edited(message=words, scans=0)

    @router.post("/take-upkeep")
    async def take_upkeep(body: OfFamily) -> Reply:
        await learner.take_upkeep(live.family(body.family), by_owner=True)
        return Reply(message="The survey follows those changes now.")

    @router.get("/survey.csv")
    async def download_survey(family: str, receivers: bool = False) -> StreamingResponse:
        return downloads.csv_file("survey.csv", downloads.survey_csv(storage.survey, live.family(family), receivers))

    @router.get("/model.onnx")
    async def download_model(family: str) -> FileResponse:
        if not (model := live.family(family).model):
            raise Refusal("This family has no model yet.", 404)
        return FileResponse(storage.models / model.file, filename="model.onnx")

    return router
