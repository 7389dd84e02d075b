"""Sending scans to a cwtloc server, in their order, through outages."""

import http.client
import json
import re
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from cwtloc.errors import UserError
from cwtloc.scanning.outbox import MOST_HELD, Outbox
from cwtloc.text import counted

TIMEOUT_S = 5
CATCH_UP_S = 5  # between two scans, so that scanning goes on
MOST_REPLY_BYTES = 100_000
_BAD_SCAN, _AT_A_LIMIT = (400, 413, 422), 429


class _UnreachableError(Exception):
    """The same scan may get through later."""


class Sender:
    """The address holds the server's secret, so no message shows it, and no proxy or redirect gets it.

    `is_behind` is true while scans wait for an answer. The server stores a scan once, so one may always go again.
    """

    def __init__(self, address: str, folder: Path, tell: Callable[[str], object]) -> None:
        address = address.strip()
        try:
            self._url = urlsplit(address if "://" in address else f"http://{address}")
            valid = self._url.scheme in ("http", "https") and self._url.hostname and self._url.port != 0
        except ValueError:
            valid = False
        if not valid or not re.fullmatch(r"[!-~]+", address):
            raise UserError("That is not a server's address: copy it whole, as in http://192.168.1.5:8003/SECRET.")
        self.server = self._url.netloc.rpartition("@")[2]
        self.outbox, self._tell, self._problem = Outbox(folder, self.server), tell, ""
        self.is_behind, self._is_reachable, self._passed = False, True, 0
        self._last: dict[str, Any] | None = None

    def send(self, scan: dict[str, Any]) -> dict[str, Any] | None:
        """The server's reply, or None if the scan is held for later."""
        if self.outbox.add(scan):
            self._report(f"Over {MOST_HELD:,} scans are held, so the oldest unlabelled ones now make room.")
        self._last = scan
        return self.catch_up()

    def catch_up(self) -> dict[str, Any] | None:
        """Send held scans for a few seconds. Returns the reply to this sender's last, once that has gone."""
        deadline, own, self.is_behind = time.monotonic() + CATCH_UP_S, None, True
        while time.monotonic() < deadline:
            with self.outbox.oldest(self._passed) as held:
                if not held:
                    self.is_behind = False
                    return own
                try:
                    reply = self._deliver(*held)
                except _UnreachableError as error:
                    if self._is_reachable:
                        self._tell(f"Cannot reach {self.server} ({error}). Scans are held until it answers.")
                    self._is_reachable = False
                    return None
                own = reply if held[1] == self._last else own
        return None

    def _deliver(self, number: int, scan: dict[str, Any]) -> dict[str, Any]:
        """A scan that is refused must not block those behind it."""
        status, reply = self._post(scan)
        if not self._is_reachable:
            self._tell(f"{self.server} answers again. Sending {counted(len(self.outbox), 'held scan')}.")
        self._is_reachable = True
        if status == _AT_A_LIMIT and "room" in scan:
            self._passed = number  # the next `send` tries it again, since the owner may make room
        elif status in (200, _AT_A_LIMIT, *_BAD_SCAN):
            self.outbox.remove(number)
        if status != 200 and (scan == self._last or status not in (_AT_A_LIMIT, *_BAD_SCAN)):
            raise UserError(f"{self.server} refused a scan: {reply['message']}")
        if status != 200:
            self._report(f"{self.server} refused a scan that was held: {reply['message']}")
        return reply

    def _report(self, problem: str) -> None:
        if problem != self._problem:
            self._problem = problem
            self._tell(problem)

    def _post(self, scan: dict[str, Any]) -> tuple[int, dict[str, Any]]:
        kind = http.client.HTTPSConnection if self._url.scheme == "https" else http.client.HTTPConnection
        path = f"{self._url.path.rstrip('/')}/api/{'learn' if 'room' in scan else 'locate'}"
        try:
            with closing(kind(self.server, timeout=TIMEOUT_S)) as connection:
                connection.request("POST", path, json.dumps(scan), {"Content-Type": "application/json"})
                response = connection.getresponse()
                status, content = response.status, response.read(MOST_REPLY_BYTES)
        except (OSError, http.client.HTTPException) as error:
            raise _UnreachableError(getattr(error, "strerror", None) or error) from error
        reply = None
        with suppress(ValueError):
            reply = json.loads(content)
        if not (
            isinstance(reply, dict) and reply.keys() >= {"success", "message"}
        ):  # a proxy, or a hotel's sign-in page
            raise _UnreachableError(f"something else than cwtloc answers there, with status {status}")
        if status >= 500 or (status == 200 and not reply.get("success")):
            raise _UnreachableError(str(reply["message"]).rstrip("."))
        return status, reply
