"""The application: routes, error replies and background chores."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import Response
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp

import cwtloc
from cwtloc.errors import UserError
from cwtloc.server.inputs import espresense, theengs
from cwtloc.server.live.receivers import scanning
from cwtloc.server.live.state import Live
from cwtloc.server.settings import Refusal
from cwtloc.server.storage.addresses import Addresses
from cwtloc.server.surveying import removing
from cwtloc.server.surveying.learning.learner import Learner
from cwtloc.server.web.access import Access, failure
from cwtloc.server.web.connections import Connections
from cwtloc.server.web.routes import (
    api,
    bodies,
    edits,
    find3_queries,
    find3_scanners,
    page,
    plans,
    privacy,
    receivers,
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


def create_app(live: Live, addresses: Addresses, port: int) -> ASGIApp:
    learner, connections = Learner(live), Connections(port)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        for family in live.families.values():
            if any(device.answer is None for device in family.devices.values()):
                await live.answer_again(family)
        await live.notice_silence()
        expiry_s = min(EXPIRY_INTERVAL_S, max(1.0, live.settings.history_s / 4))
        repeated = [(chore, 1.0) for chore in (live.notice_silence, connections.close_silent, learner.keep_up)]
        repeated += [(lambda: scanning.make_scans(live), scanning.INTERVAL_S)]
        repeated += [(lambda: removing.expire(live, learner, time.time(), expiry_s), expiry_s)]
        chores = [asyncio.create_task(_repeat(*chore)) for chore in (*repeated, (learner.refit_on_changes, 10))]
        if live.home_assistant:
            for family in live.families.values():
                for device in family.devices.values():
                    live.publish(device)
            if name := live.settings.receivers_family:
                for source in (espresense, theengs):
                    live.home_assistant.broker.listeners |= source.listeners(live.family(name).receivers)
            live.home_assistant.broker.start()
        yield
        for chore in chores:
            chore.cancel()
        await asyncio.gather(*chores, return_exceptions=True)
        if live.home_assistant:
            live.home_assistant.broker.stop()
        live.storage.close()

    app = FastAPI(
        title="cwtloc",
        version=cwtloc.__version__,
        description="Every path is below one of the server's three addresses, which is the client's base URL.",
        lifespan=lifespan,
        docs_url=None,  # that page would load scripts from another site into an address that holds the secret
        redoc_url=None,
        root_path_in_servers=False,  # the root path is the secret
        generate_unique_id_function=lambda route: route.name,
    )
    for_scans = find3_scanners.routes(live, addresses), api.routes(live)
    for router in (
        *for_scans,
        find3_queries.routes(live, learner),
        page.routes(live, learner),
        recordings.routes(live),
        edits.routes(live),
        plans.routes(live),
        receivers.routes(live),
        survey.routes(live, learner),
        privacy.routes(live, learner, addresses),
    ):
        app.include_router(router)
    app.mount("/static", StaticFiles(directory=page.STATIC))
    for kind in (Refusal, UserError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _refuse)
    app.add_middleware(CORSMiddleware, allow_origins=["*"], allow_methods=["*"], allow_headers=["*"])
    return Access(Shortcut(app, for_scans, _refuse), addresses, live.settings.open_data, connections.busy)
