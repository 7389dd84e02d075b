"""Closing connections that send no whole request. uvicorn alone would keep them for ever."""

import asyncio
import time
from contextlib import suppress
from typing import ClassVar

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from cwtloc.server.settings import MAX_SOCKETS

PATIENCE_S = 10
SLOWEST_BYTES_PER_S = 4000  # an upload at this pace is waited for
MOST_FILES, OTHER_FILES = 8192, 100


def raise_file_limit() -> int:
    """Returns how many connections may wait for a request."""
    limit = 512  # what `select` takes, on Windows
    with suppress(ImportError, ValueError):
        import resource

        limit, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = MOST_FILES if hard == resource.RLIM_INFINITY else min(hard, MOST_FILES)
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
        limit = wanted
    return max(limit // 3, limit - OTHER_FILES - MAX_SOCKETS)


class Connection(HttpToolsProtocol):
    """`waiting` has those that owe a request, the oldest first, with when their time is up."""

    waiting: ClassVar[dict["Connection", float]] = {}
    most_waiting = MOST_FILES
    _unanswered = 0

    @classmethod
    async def close_overdue(cls) -> None:
        now = time.monotonic()
        for connection in [each for each, until in cls.waiting.items() if until < now]:
            connection._drop()

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._count(0)
        if len(self.waiting) > self.most_waiting:
            next(iter(self.waiting))._drop()

    def on_body(self, body: bytes) -> None:
        if self in self.waiting:
            self.waiting[self] = min(
                self.waiting[self] + len(body) / SLOWEST_BYTES_PER_S, time.monotonic() + PATIENCE_S
            )
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._count(1)  # a WebSocket's handshake is never counted as answered
        super().on_message_complete()

    def on_response_complete(self) -> None:
        self._count(-1)
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        self.waiting.pop(self, None)
        super().connection_lost(exc)

    def _count(self, change: int) -> None:
        self._unanswered += change
        self.waiting.pop(self, None)
        if self._unanswered <= 0 and not self.transport.is_closing():
            self.waiting[self] = time.monotonic() + PATIENCE_S

    def _drop(self) -> None:
        del self.waiting[self]
        # A slow reader of a long reply still gets its end.
        self.transport.close() if self.transport.get_write_buffer_size() else self.transport.abort()
