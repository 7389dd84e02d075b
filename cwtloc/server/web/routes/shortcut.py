"""A short way to the routes that take scans. FastAPI's own way costs as much as tracking does."""

import json
from collections.abc import Callable, Iterable
from typing import Any, get_type_hints

from fastapi import APIRouter, Request
from fastapi.routing import APIRoute
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from cwtloc.errors import UserError
from cwtloc.server.settings import Refusal

PATHS = ("/data", "/track", "/classify", "/api/locate")


class Shortcut:
    """Only for plain requests. One with a query, from a web page or with a faulty body goes the usual way."""

    def __init__(self, app: ASGIApp, routers: Iterable[APIRouter], refuse: Callable[[Request, Exception], Any]) -> None:
        self.app, self._refuse = app, refuse
        routes = [route for router in routers for route in router.routes if isinstance(route, APIRoute)]
        self._routes = {
            each.path: (each, get_type_hints(each.endpoint).get("body")) for each in routes if each.path in PATHS
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        found = scope.get("method") == "POST" and self._routes.get(scope["path"][len(scope["root_path"]) :])
        if not found or scope["query_string"] or any(name == b"origin" for name, _ in scope["headers"]):
            return await self.app(scope, receive, send)
        route, body_type = found
        try:
            arguments = {"body": body_type.model_validate(json.loads(scope["body"]))} if body_type else {}
        except (ValueError, RecursionError):
            return await self.app(scope, receive, send)
        request = Request({**scope, "route": route}, receive)
        try:
            reply = await route.endpoint(request=request, **arguments)
            text = reply.model_dump_json(exclude_none=route.response_model_exclude_none)
            response = Response(text, media_type="application/json")
        except (Refusal, UserError) as error:
            response = await self._refuse(request, error)
        await response(scope, receive, send)
