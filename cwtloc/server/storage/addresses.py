"""The three addresses. A secret path stands in for a password, since no FIND3 scanner can send one."""

import hmac
import logging
import os
import re
import secrets
import time
from contextlib import suppress
from pathlib import Path
from typing import Literal, get_args

from cwtloc.errors import UserError
from cwtloc.files import atomic_path

Role = Literal["owner", "scanner", "viewer"]
ROLES: tuple[Role, ...] = get_args(Role)
FILES = {"owner": "secret", "scanner": "scanner-secret", "viewer": "viewer-secret"}
ORIGIN_FILE, USUAL_ORIGIN = "origin", "http://127.0.0.1:8003"
REREAD_S = 0.1  # `cwtloc address --new` replaces a secret while the server runs
log = logging.getLogger(__name__)


def _write(path: Path, line: str) -> None:
    with atomic_path(path) as scratch:
        scratch.touch(mode=0o600)
        scratch.write_text(f"{line}\n", "utf-8")
        with suppress(AttributeError, OSError):  # after `sudo`, the server's user must still be able to read it
            os.chown(scratch, path.parent.stat().st_uid, -1)


def renew(folder: Path, role: Role) -> None:
    # Hexadecimal, because the Android app lower-cases addresses and rewrites any "http" in them.
    _write(folder / FILES[role], secrets.token_hex(12))


class Addresses:
    """A folder's secrets, made on first use, and where its server last listened."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._read_at, self._told = folder, time.monotonic(), False
        for role in ROLES:
            if not (folder / FILES[role]).exists():
                renew(folder, role)
            (folder / FILES[role]).chmod(0o600)
        self._secrets = self._read()

    @property
    def origin(self) -> str:
        path = self.folder / ORIGIN_FILE
        return path.read_text("utf-8").strip() if path.exists() else USUAL_ORIGIN

    @origin.setter
    def origin(self, origin: str) -> None:
        if origin != self.origin:
            with suppress(OSError):  # a full disk must not stop the server from locating
                _write(self.folder / ORIGIN_FILE, origin)

    def url(self, role: Role, origin: str | None = None) -> str:
        return f"{origin or self.origin}/{self._secrets[role]}"

    def lines(self) -> list[str]:
        return [f"{role} {self.url(role)}" for role in ROLES]

    def renew(self, role: Role) -> None:
        renew(self.folder, role)
        self._secrets = self._read()

    def role_of(self, secret: str) -> Role | None:
        if time.monotonic() - self._read_at > REREAD_S:
            self._read_at = time.monotonic()
            try:
                self._secrets, self._told = self._read(), False
            except (OSError, UserError) as error:
                if not self._told:
                    log.error("The addresses stay as they were. %s", error)
                self._told = True
        given = secret.encode(errors="replace")
        return next((role for role, own in self._secrets.items() if hmac.compare_digest(given, own.encode())), None)

    def _read(self) -> dict[Role, str]:
        found = {role: (self.folder / FILES[role]).read_bytes().strip() for role in ROLES}
        for role, secret in found.items():
            if not re.fullmatch(rb"[0-9a-f]{24,}", secret) or list(found.values()).count(secret) > 1:
                raise UserError(
                    f"{self.folder / FILES[role]} is damaged: make another with `cwtloc address --new {role}`."
                )
        return {role: secret.decode() for role, secret in found.items()}
