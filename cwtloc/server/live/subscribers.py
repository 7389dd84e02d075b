"""WebSocket subscribers. Each has its own short queue, so a slow one delays nobody."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from cwtloc.server.live.answers import Answer
from cwtloc.server.settings import MAX_SOCKETS, Refusal
from cwtloc.survey.scan import Scan

WHOLE_FAMILY = "all"
QUEUED_FRAMES = 256
Frames = asyncio.Queue[tuple[Scan, Answer, dict[str, Any] | None]]  # with the event, if the room has changed


class Subscribers:
    def __init__(self) -> None:
        self._queues: dict[tuple[str, str], set[Frames]] = defaultdict(set)
        self._count = 0

    @contextmanager
    def subscribe(self, family: str, device: str) -> Iterator[Frames]:
        if self._count >= MAX_SOCKETS:
            raise Refusal(f"The server has reached its limit of {MAX_SOCKETS} sockets.", 429)
        queue = Frames(QUEUED_FRAMES)
        self._queues[family, device].add(queue)
        self._count += 1
        try:
            yield queue
        finally:
            self._count -= 1
            self._queues[family, device].remove(queue)
            if not self._queues[family, device]:
                del self._queues[family, device]

    def push(self, scan: Scan, answer: Answer, event: dict[str, Any] | None) -> None:
        for name in {scan.device, WHOLE_FAMILY}:
            for queue in self._queues.get((scan.family, name), ()):
                if queue.full():
                    queue.get_nowait()  # the oldest answer is worth the least
                queue.put_nowait((scan, answer, event))
