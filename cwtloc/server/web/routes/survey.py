"""The survey and its models: seeing, choosing and downloading them."""

import asyncio
from weakref import WeakKeyDictionary

from fastapi import APIRouter, BackgroundTasks
from fastapi.responses import FileResponse, StreamingResponse

from cwtloc.server.live.families import Family
from cwtloc.server.live.state import Live
from cwtloc.server.settings import Refusal
from cwtloc.server.storage import checks
from cwtloc.server.surveying.learning.learner import Learner
from cwtloc.server.web.downloads import survey_csv
from cwtloc.server.web.overview import Overview, Totals, overview, totals
from cwtloc.server.web.routes.bodies import OfFamily, Reply, Whole


class OfModel(OfFamily):
    model: Whole


def routes(live: Live, learner: Learner) -> APIRouter:
    router, storage = APIRouter(prefix="/app", include_in_schema=False), live.storage
    kept = WeakKeyDictionary[Family, Totals]()
    turn = asyncio.Lock()

    @router.get("/survey")
    async def survey(family: str, stretches: Whole = 20) -> Overview:
        group = live.family(family)
        async with turn:
            kept[group] = await storage.survey.read(totals, group, kept.get(group))
        found = await storage.history.read(checks.of_model, group.name, group.model.id if group.model else None)
        return await storage.survey.read(overview, group, group.names(), found, kept[group], stretches)

    @router.post("/train")
    async def train(body: OfFamily, later: BackgroundTasks) -> Reply:
        later.add_task(learner.train, live.family(body.family), again=True)
        return Reply(message="Training has started.")

    @router.post("/use-model")
    async def use_model(body: OfModel) -> Reply:
        await learner.versions.use(live.family(body.family), body.model)
        return Reply(message="That model answers now.")

    @router.post("/decline-model")
    async def decline_model(body: OfModel) -> Reply:
        await learner.versions.decline(live.family(body.family), body.model)
        return Reply(message="The current model stays. The other is kept in the list.")

    @router.get("/survey.csv")
    async def download_survey(family: str) -> StreamingResponse:
        headers = {"content-disposition": 'attachment; filename="survey.csv"'}
        return StreamingResponse(
            survey_csv(storage.survey, live.family(family)), headers=headers, media_type="text/csv"
        )

    @router.get("/model.onnx")
    async def download_model(family: str) -> FileResponse:
        if not (model := live.family(family).model):
            raise Refusal("This family has no model yet.", 404)
        return FileResponse(storage.models / model.file, filename="model.onnx")

    return router
