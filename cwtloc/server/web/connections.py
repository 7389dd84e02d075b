"""Closing connections that send no request. uvicorn alone would keep them for ever."""

import os
import socket
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

from cwtloc.server.settings import MAX_SOCKETS

PATIENCE_S = 10
MOST_FILES, OTHER_FILES = 8192, 100  # open at once


def raise_file_limit() -> int:
    """Returns how many connections may wait for a request."""
    limit = 512  # what `select` takes, on Windows
    with suppress(ImportError, ValueError):
        import resource

        limit, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = MOST_FILES if hard == resource.RLIM_INFINITY else min(hard, MOST_FILES)
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
        limit = wanted
    return max(limit // 3, (limit - OTHER_FILES - MAX_SOCKETS) // 2)


class Connections:
    """Finds the server's connections among its open files, which Windows does not list.

    `busy` counts the requests under way by their client's address, and whoever ends one leaves its count at 0.
    """

    def __init__(self, port: int) -> None:
        self._port, self._most_waiting, self.busy = port, raise_file_limit(), Counter[Any]()
        self._waiting_since: dict[Any, float] = {}

    async def close_silent(self) -> None:
        """Those that have waited too long, and the oldest beyond the limit."""
        now, found = time.monotonic(), self._open()
        self._waiting_since = {peer: self._waiting_since.get(peer, now) for peer in found if peer not in self.busy}
        for peer in [peer for peer, count in self.busy.items() if not count]:
            del self.busy[peer]
        for rank, (peer, since) in enumerate(sorted(self._waiting_since.items(), key=lambda each: -each[1])):
            if now - since > PATIENCE_S or rank >= self._most_waiting:
                connection = socket.socket(fileno=found[peer])
                with suppress(OSError):  # only the reading side, so that a slow reader still gets the end of its reply
                    connection.shutdown(socket.SHUT_RD)
                connection.detach()

    def _open(self) -> dict[Any, int]:
        """File descriptors by their client's address. None is copied: closing a copy would drop SQLite's locks."""
        found, numbers = {}, range(MOST_FILES if os.name == "posix" else 0)
        with suppress(OSError):  # listing them takes one more, and there may be none left
            numbers = range(max(int(path.name) for path in Path("/dev/fd").iterdir()) + 1)
        for number in numbers:
            with suppress(OSError):
                connection = socket.socket(fileno=number)
                try:
                    if connection.getsockname()[1:2] == (self._port,):
                        found[connection.getpeername()[:2]] = number
                finally:
                    connection.detach()
        return found
