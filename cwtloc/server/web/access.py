"""What every request and socket passes first: its address's rights, and the limits on a body's size and pace."""

import asyncio
import re
from collections import Counter
from typing import Any

from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cwtloc.server.settings import MAX_BODY_BYTES, MAX_PLAN_BYTES
from cwtloc.server.storage.addresses import Addresses, Role
from cwtloc.server.web import connections

PLAN_UPLOAD = "PUT /app/plan"
HEADERS = [
    (b"referrer-policy", b"no-referrer"),  # the address holds the secret
    (b"x-content-type-options", b"nosniff"),
    (b"content-security-policy", b"default-src 'self'; img-src 'self' data:"),
]
NOT_STORED = (b"cache-control", b"no-store")
CLOSE = {"connection": "close"}
SLOWEST_BYTES_PER_S = 4000  # an upload at this pace is waited for
_ANYONE = r"OPTIONS .*|GET (/|/view/.*|/ping|/now|/ws|/openapi\.json|/static/style\.css)"
_VIEWED = r"/static/.*|/app/(live|site|picture)|/api/(location|v1/(location_basic|locations?|by_location|devices)/.*)"
# Whatever is not listed is the owner's alone.
_RIGHTS = {
    "scanner": (
        re.compile(rf"{_ANYONE}|POST /(data|learn|track|classify|passive|api/learn|api/locate)"),
        "This is a scanner's address, which can only send scans.",
    ),
    "viewer": (
        re.compile(rf"{_ANYONE}|GET ({_VIEWED})"),
        "This is a viewer's address, which can only read answers.",
    ),
}


def failure(message: str, status: int, headers: dict[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"success": False, "message": message}, status, headers)


class Access:
    """Routes find the address's role in `scope["role"]`, and the whole body in `scope["body"]`."""

    def __init__(self, app: ASGIApp, addresses: Addresses, open_data: bool, busy: Counter[Any]) -> None:
        self.app, self.addresses, self.open_data, self._busy = app, addresses, open_data, busy

    def _route(self, scope: Scope) -> tuple[Role | None, str, str]:
        """The role, its secret as a path, and the path below that."""
        path = re.sub("/{2,}", "/", scope["path"])  # Android doubles the slash after an address that ends in one
        if self.open_data and (scope.get("method"), path) == ("POST", "/data"):
            return "scanner", "", path
        secret, _, rest = path[1:].partition("/")
        return self.addresses.role_of(secret), f"/{secret}", f"/{rest}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        self._busy[client := tuple(scope.get("client") or ())] += 1
        try:
            await self._admit(scope, receive, send)
        finally:
            self._busy[client] -= 1

    async def _admit(self, scope: Scope, receive: Receive, send: Send) -> None:
        role, prefix, route = self._route(scope)
        request, refusal = f"{scope.get('method', 'GET')} {route}", None
        if role is None:
            refusal = failure("Not found. Use a whole address, as `cwtloc address` prints it.", 404)
        elif role != "owner" and not _RIGHTS[role][0].fullmatch(request):
            refusal = failure(_RIGHTS[role][1], 403)
        scope = {**scope, "root_path": prefix, "path": prefix + route, "role": role}
        if scope["type"] == "websocket":
            return await (send({"type": "websocket.close"}) if refusal else self.app(scope, receive, send))
        if refusal:
            return await refusal(scope, receive, send)

        limit = MAX_PLAN_BYTES if request == PLAN_UPLOAD else MAX_BODY_BYTES
        try:
            body = await _read_body(scope, receive, limit)
        except TimeoutError:
            return await failure("The body took too long to arrive.", 408, CLOSE)(scope, receive, send)
        if body is None:
            return await failure(f"The body is past the limit of {limit:,} bytes.", 413)(scope, receive, send)
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *HEADERS]
                message["headers"] += [NOT_STORED] * (NOT_STORED[0] not in dict(message["headers"]))
            await send(message)

        await self.app(scope | {"body": body}, replay, send_with_headers)


async def _read_body(scope: Scope, receive: Receive, limit: int) -> bytes | None:
    """The whole body, or None as soon as it is known to be too long or cut off."""
    if int(dict(scope["headers"]).get(b"content-length", 0)) > limit:
        return None
    body, due = bytearray(), asyncio.get_running_loop().time() + connections.PATIENCE_S
    while True:
        async with asyncio.timeout_at(due + len(body) / SLOWEST_BYTES_PER_S):
            message = await receive()
        body += message.get("body", b"")
        if len(body) > limit or message["type"] == "http.disconnect":
            return None
        if not message.get("more_body"):
            return bytes(body)
