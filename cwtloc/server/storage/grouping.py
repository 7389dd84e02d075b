"""A thread that takes work off the event loop, in groups."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Generic, TypeVar

GATHER_S = 0.006  # between groups under load, since each makes the event loop hand over Python's lock
Job = TypeVar("Job")
Result = TypeVar("Result")


class GroupWorker(Generic[Job, Result]):
    """Does jobs in their order. Those that wait meanwhile form the next group, so load makes each cheaper.

    Args:
        perform: Gives a result for each job of a group. If it fails, the group's members try alone.
    """

    def __init__(self, perform: Callable[[list[Job]], list[Result]], largest_group: int) -> None:
        self.perform, self.largest_group = perform, largest_group
        self.thread = ThreadPoolExecutor(1)
        self._waiting: deque[tuple[Job, asyncio.Future[Result]]] = deque()
        self._is_called, self._began = False, 0.0

    def do(self, job: Job) -> asyncio.Future[Result]:
        done: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        self._waiting.append((job, done))
        if not self._is_called:
            self._is_called = True
            self.thread.submit(self._work_through)
        return done

    def _work_through(self) -> None:
        """The thread takes each group itself. Waiting for a busy event loop to hand it one would idle a core."""
        time.sleep(max(0, self._began + GATHER_S - time.monotonic()))
        self._is_called, self._began = False, time.monotonic()
        for left in range(len(self._waiting), 0, -self.largest_group):
            group = [self._waiting.popleft() for _ in range(min(left, self.largest_group))]
            jobs, futures = map(list, zip(*group, strict=True))
            futures[0].get_loop().call_soon_threadsafe(_finish, futures, self._outcomes(jobs))

    def _outcomes(self, jobs: list[Job]) -> list[Result | Exception]:
        try:
            return [*self.perform(jobs)]
        except Exception as error:
            return [error] if len(jobs) == 1 else [self._outcomes([job])[0] for job in jobs]


def _finish(futures: list[asyncio.Future[Result]], outcomes: list[Result | Exception]) -> None:
    for done, outcome in zip(futures, outcomes, strict=True):
        if not done.cancelled():
            done.set_exception(outcome) if isinstance(outcome, Exception) else done.set_result(outcome)
