"""The application: routes, error replies and background chores."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import Response
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp

import cwtloc
from cwtloc.errors import UserError
from cwtloc.server.live import forgetting
from cwtloc.server.live.state import Live
from cwtloc.server.settings import Refusal
from cwtloc.server.storage.addresses import Addresses
from cwtloc.server.surveying.learning.learner import Learner
from cwtloc.server.web.access import Access, failure
from cwtloc.server.web.connections import Connection
from cwtloc.server.web.routes import (
    api,
    bodies,
    edits,
    find3_queries,
    find3_scanners,
    page,
    privacy,
    recordings,
    survey,
)
from cwtloc.server.web.routes.shortcut import Shortcut

EXPIRY_INTERVAL_S = 60.0
log = logging.getLogger(__name__)


async def _repeat(chore: Callable[[], Awaitable[None]], interval_s: float) -> None:
    while True:
        try:
            with suppress(Refusal):  # a full disk, which is logged where it is met
                await chore()
        except Exception:
            log.exception("A chore failed, and will be tried again.")
        await asyncio.sleep(interval_s)


async def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return failure(str(error.detail), error.status_code)
    if isinstance(error, RequestValidationError):
        return failure(bodies.in_words(error.errors()[0]), 422)
    status = error.status if isinstance(error, Refusal) else 422
    if find3_scanners.TAG in request.scope["route"].tags and status != find3_scanners.MALFORMED:
        status = 200
    return failure(str(error), status)


def create_app(live: Live, addresses: Addresses) -> ASGIApp:
    learner = Learner(live)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        for family in live.families.values():
            if any(device.answer is None for device in family.devices.values()):
                await live.answer_again(family)
            for device in family.devices.values():
                live.publish(device)
        expiry_s = min(EXPIRY_INTERVAL_S, max(1.0, live.settings.history_s / 4))
        repeated = (partial(forgetting.expire, live), expiry_s), (live.notice_silence, 1), (Connection.close_overdue, 1)
        chores = [asyncio.create_task(_repeat(*chore)) for chore in (*repeated, (learner.run, 10))]
        if live.publisher:
            live.publisher.start()
        yield
        for chore in chores:
            chore.cancel()
        await asyncio.gather(*chores, return_exceptions=True)
        if live.publisher:
            live.publisher.stop()
        live.storage.close()

    # No /docs page: it would load scripts from another site into an address that holds the secret.
    app = FastAPI(title="cwtloc", version=cwtloc.__version__, lifespan=lifespan, docs_url=None, redoc_url=None)
    for_scans = find3_scanners.routes(live, addresses), api.routes(live)
    for router in (
        *for_scans,
        find3_queries.routes(live, learner),
        page.routes(live, learner),
        recordings.routes(live),
        edits.routes(live),
        survey.routes(live, learner),
        privacy.routes(live, addresses),
    ):
        app.include_router(router)
    app.mount("/static", StaticFiles(directory=page.STATIC))
    for kind in (Refusal, UserError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _refuse)
    app.add_middleware(CORSMiddleware, allow_origins=["*"], allow_methods=["*"], allow_headers=["*"])
    return Access(Shortcut(app, for_scans, _refuse), addresses, live.settings.open_data)
