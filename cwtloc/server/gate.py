"""The door that every request and socket passes: the secret path, and the limit on a body's size."""

import hmac
import re

from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cwtloc.server.settings import MAX_BODY_BYTES, MAX_PLAN_BYTES

PLAN_UPLOAD = ("PUT", "/app/plan")
HEADERS = [
    (b"referrer-policy", b"no-referrer"),  # the address holds the secret
    (b"cache-control", b"no-store"),
    (b"x-content-type-options", b"nosniff"),
    (b"content-security-policy", b"default-src 'self'; img-src 'self' data:"),
]


def failure(message: str, status: int) -> JSONResponse:
    return JSONResponse({"success": False, "message": message}, status)


class Gate:
    def __init__(self, app: ASGIApp, secret: str, open_data: bool) -> None:
        self.app, self.prefix, self.open_data = app, f"/{secret}", open_data

    def _route(self, scope: Scope) -> str | None:
        """The path below the secret, or None without the secret."""
        path = re.sub("/{2,}", "/", scope["path"])  # Android doubles the slash after an address that ends in one
        first, slash, rest = path[1:].partition("/")
        if hmac.compare_digest(f"/{first}".encode(errors="replace"), self.prefix.encode()):
            return slash + rest
        return path if self.open_data and (scope.get("method"), path) == ("POST", "/data") else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        route = self._route(scope)
        if route is None:
            if scope["type"] == "websocket":
                return await send({"type": "websocket.close"})
            return await failure("Not found. Use the whole address that the server printed.", 404)(scope, receive, send)
        scope = {**scope, "root_path": self.prefix, "path": self.prefix + (route or "/")}
        if scope["type"] == "websocket":
            return await self.app(scope, receive, send)

        limit = MAX_PLAN_BYTES if (scope["method"], route) == PLAN_UPLOAD else MAX_BODY_BYTES
        body = await _read_body(scope, receive, limit)
        if body is None:
            return await failure(f"The body is past the limit of {limit:,} bytes.", 413)(scope, receive, send)
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *HEADERS]
            await send(message)

        await self.app(scope, replay, send_with_headers)


async def _read_body(scope: Scope, receive: Receive, limit: int) -> bytes | None:
    """The whole body, or None as soon as it is known to be too long or cut off."""
    if int(dict(scope["headers"]).get(b"content-length", 0)) > limit:
        return None
    body = bytearray()
    while True:
        message = await receive()
        body += message.get("body", b"")
        if len(body) > limit or message["type"] == "http.disconnect":
            return None
        if not message.get("more_body"):
            return bytes(body)
