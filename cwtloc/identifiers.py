"""Access point identifiers."""

import re
from functools import lru_cache

_PLAIN_MAC = re.compile(r"[0-9a-f]{12}")
_SEPARATORS = re.compile(r"[:\-._ ]")


def _mac_digits(text: str) -> str | None:
    parts = _SEPARATORS.split(text.strip().lower())
    if len(parts) == 6 and all(parts):
        parts = [part.zfill(2) for part in parts]  # macOS drops leading zeros
    digits = "".join(parts)
    return digits if _PLAIN_MAC.fullmatch(digits) else None


def is_mac(text: str) -> bool:
    return _mac_digits(text) is not None


@lru_cache(maxsize=131_072)
def canonical_identifier(text: str) -> str:
    """`aa:bb:cc:dd:ee:ff` for a MAC in any spelling; any other name as typed, trimmed."""
    digits = _mac_digits(text)
    return text.strip() if digits is None else ":".join(digits[i : i + 2] for i in range(0, 12, 2))
