"""Which devices are followed: those enrolled in ESPresense, and those that the owner picked. No other is kept.

What receivers call a device may be its identity key, which lets anyone recognise it for ever. So only a hash is held.
"""

import hashlib
import re
import time
from typing import NamedTuple

from cwtloc.server.inputs.intake import clean_name

LISTENING_S = 30  # after the owner's page last asked who is near
MOST_NEARBY = 500  # a busy street's worth
_KEY = re.compile(r"irk:\S*|[0-9a-f]{32}|[a-z0-9+/]{22}==", re.IGNORECASE)  # 16 bytes, in hexadecimal or Base64


class Nearby(NamedTuple):
    """A device that could be picked, and the receiver that hears it best."""

    label: str
    receiver: str
    dbm: float


def digest_of(identifier: str) -> str:
    return hashlib.sha256(identifier.lower().encode(errors="replace")).hexdigest()[:24]


def safe_name(text: str) -> str:
    """A device's name, with a few digits of a hash in place of any key."""
    return clean_name.__wrapped__(_KEY.sub(lambda key: f"phone {digest_of(key[0])[:4]}", text), "device")


class Following:
    """`picked` has names by digest."""

    def __init__(self) -> None:
        self.picked: dict[str, str] = {}
        self._enrolled: dict[str, tuple[str, str]] = {}  # by the digest of its original identifier: its digest and name
        self._names: dict[str, str] = {}
        self._nearby: dict[str, Nearby] = {}
        self._listening_until = 0.0

    def enrol(self, original: str, identifier: str | None, name: str = "") -> None:
        """Without an identifier, it is no longer enrolled. `name` serves where the identifier is a key."""
        self._enrolled.pop(digest_of(original), None)
        if identifier:
            shown = safe_name(name if name.strip() and _KEY.search(identifier) else identifier)
            self._enrolled[digest_of(original)] = digest_of(identifier), shown
        self._names = dict(self._enrolled.values())

    def enrolled(self) -> set[str]:
        return set(self._names.values())

    def name_of(self, identifier: str) -> str | None:
        return self.picked.get(digest := digest_of(identifier)) or self._names.get(digest)

    def notice(self, identifier: str, label: str, receiver: str, dbm: float) -> None:
        """A device that is not followed is remembered only while the owner is picking one, and only in memory."""
        if time.monotonic() < self._listening_until and len(self._nearby) < MOST_NEARBY:
            best = self._nearby.get(digest := digest_of(identifier))
            if not best or best.receiver == receiver or dbm > best.dbm:
                self._nearby[digest] = Nearby(safe_name(label[:80]), receiver, dbm)

    def nearby(self) -> dict[str, Nearby]:
        """By digest. Asking starts the listening, or keeps it going."""
        self._listening_until = time.monotonic() + LISTENING_S
        return {digest: each for digest, each in self._nearby.items() if digest not in self.picked}

    def forget_nearby(self) -> None:
        if time.monotonic() > self._listening_until:
            self._nearby.clear()
