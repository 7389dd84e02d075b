"""A process that fits models, so that answering never waits for Python's lock, and a crash harms nothing."""

import asyncio
import multiprocessing
import os
import signal
import sqlite3
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, TypeVar

from cwtloc.errors import UserError

T = TypeVar("T")
LOWEST = 19  # niceness


class TrainerError(Exception):
    """A failure that may pass, unlike a UserError about the survey."""


class Trainer:
    """It starts when first called, runs `prepare`, and stays until `stop`. It takes one call at a time."""

    def __init__(self, niceness: int, prepare: Callable[[], None] | None = None) -> None:
        self._niceness, self._prepare, self.last_used = niceness, prepare, time.monotonic()
        self._running: tuple[BaseProcess, Connection] | None = None

    async def call(self, function: Callable[..., T], *arguments: object) -> T:
        process, pipe = self.start()
        try:
            pipe.send((function, arguments))
            outcome = await asyncio.to_thread(pipe.recv)
        except (EOFError, OSError) as error:
            self.stop()
            # A service manager stops all of the server's processes at once.
            how = "stopped" if process.exitcode == -signal.SIGTERM else "killed, perhaps for lack of memory"
            raise TrainerError(f"Training was {how}. It will be tried again.") from error
        except asyncio.CancelledError:
            self.stop()
            raise
        finally:
            self.last_used = time.monotonic()
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def start(self) -> tuple[BaseProcess, Connection]:
        if self._running and self._running[0].is_alive():
            return self._running
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        with theirs:
            process = context.Process(target=_work, args=(theirs, self._prepare), daemon=True)
            process.start()
        with suppress(AttributeError, OSError):  # not every system has these
            os.setpriority(os.PRIO_PROCESS, process.pid or 0, self._niceness)
            if self._niceness == LOWEST:  # on Linux, this also gives way the moment that a scan arrives
                os.sched_setscheduler(process.pid or 0, os.SCHED_IDLE, os.sched_param(0))
        self._running = process, ours
        return self._running

    def stop(self) -> None:
        if self._running:
            self._running[0].kill()
            self._running[0].join()
        self._running = None


def _work(pipe: Connection, prepare: Callable[[], None] | None) -> None:
    threading.Thread(target=_end_with_server, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.environ.setdefault("OMP_NUM_THREADS", str(max(1, (os.cpu_count() or 1) - 1)))  # a core stays free for answering
    for stream in (1, 2):  # a fit's notes are not for the server's log
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    if prepare:
        prepare()
    with suppress(EOFError):
        while True:
            function, arguments = pipe.recv()
            pipe.send(_outcome(function, arguments))


def _outcome(function: Callable[..., Any], arguments: tuple[object, ...]) -> Any:
    try:
        return function(*arguments)
    except UserError as error:
        return UserError(str(error))
    except (OSError, sqlite3.Error, MemoryError) as error:
        return TrainerError(f"Training failed ({error or 'out of memory'}): check the server's free space.")
    except Exception:
        return TrainerError(f"Training failed.\n{traceback.format_exc()}")


def _end_with_server() -> None:
    """Even after `kill -9`."""
    if server := multiprocessing.parent_process():
        server.join()
        os._exit(1)
