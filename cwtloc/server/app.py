"""The application: routes, error replies and background chores."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import Response
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp

import cwtloc
from cwtloc.errors import UserError
from cwtloc.server import find3_routes
from cwtloc.server.api_routes import api_routes
from cwtloc.server.gate import Gate, failure
from cwtloc.server.hub import Hub
from cwtloc.server.page_routes import STATIC, page_routes
from cwtloc.server.retraining import Retrainer
from cwtloc.server.settings import Refusal
from cwtloc.server.survey_routes import survey_routes

EXPIRY_INTERVAL_S = 60.0
log = logging.getLogger(__name__)


async def _repeat(chore: Callable[[], Awaitable[None]], interval_s: float) -> None:
    while True:
        try:
            await chore()
        except Exception as error:  # such as a full disk, which may pass
            log.warning("%s failed and will be tried again: %r", chore.__name__, error)
        await asyncio.sleep(interval_s)


async def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return failure(str(error.detail), error.status_code)
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        where = ascii(".".join(map(str, first["loc"][1:])) or "body")
        return failure(f"{where}: {first['msg']}.", 422)
    status = error.status if isinstance(error, Refusal) else 422
    if find3_routes.TAG in request.scope["route"].tags and status != find3_routes.MALFORMED:
        status = 200
    return failure(str(error), status)


def create_app(hub: Hub, secret: str) -> ASGIApp:
    retrainer = Retrainer(hub)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        expiry_s = min(EXPIRY_INTERVAL_S, max(1.0, hub.settings.history_s / 4))
        chores = [
            asyncio.create_task(_repeat(*chore))
            for chore in ((hub.expire_history, expiry_s), (retrainer.train_due_families, 1.0))
        ]
        if hub.publisher:
            hub.publisher.start()
        yield
        for chore in chores:
            chore.cancel()
        await asyncio.gather(*chores, return_exceptions=True)
        if hub.publisher:
            hub.publisher.stop()
        hub.database.close()

    # No /docs page: it would load scripts from another site into an address that holds the secret.
    app = FastAPI(title="cwtloc", version=cwtloc.__version__, lifespan=lifespan, docs_url=None, redoc_url=None)
    for router in (
        find3_routes.scanner_routes(hub),
        find3_routes.query_routes(hub, retrainer),
        api_routes(hub),
        page_routes(hub),
        survey_routes(hub, retrainer),
    ):
        app.include_router(router)
    app.mount("/static", StaticFiles(directory=STATIC))
    for kind in (Refusal, UserError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _refuse)
    app.add_middleware(CORSMiddleware, allow_origins=["*"], allow_methods=["*"], allow_headers=["*"])
    return Gate(app, secret, hub.settings.open_data)
