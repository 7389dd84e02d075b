"""Access point identifiers."""

import re
import unicodedata
from functools import lru_cache

# Its digits come in even groups, unlike the twelve of 2026-02-03 10:07 or -122.100030000. macOS drops leading zeros.
_PLAIN_MAC = re.compile(
    r"h{1,2}([:\-._ ])(?:h{1,2}\1){4}h{1,2}|h{4}([:\-._ ])h{4}\2h{4}|h{6}[:-]?h{6}".replace("h", "[0-9a-f]")
)
_SEPARATORS = re.compile(r"[:\-._ ]")
# Whole runs of digits, so that part of a longer address is no MAC. R puts an X before a name that starts with a digit.
_DIGITS_IN_NAME = re.compile(
    r"(?:(?<![0-9a-z])|(?<=^x))(?:[0-9a-f]{2}([:\-._])(?:[0-9a-f]{2}\1){4,}[0-9a-f]{2}"
    r"|(?:[0-9a-f]{4}\.){2}[0-9a-f]{4}|(?=\d*[a-f])[0-9a-f]{12})(?![0-9a-z])",
    re.IGNORECASE,
)
_COLON_MAC = re.compile(r"(?<![0-9a-f]{2}:)(?:[0-9a-f]{2}:){5}[0-9a-f]{2}(?!:[0-9a-f]{2})", re.IGNORECASE)
_UUID = re.compile(r"[0-9a-f]{8}(?:[-_.][0-9a-f]{4}){3}[-_.][0-9a-f]{12}", re.IGNORECASE)


def _mac_digits(text: str) -> str | None:
    found = _PLAIN_MAC.fullmatch(text.strip().lower())
    return "".join(part.zfill(2) for part in _SEPARATORS.split(found[0])) if found else None


def is_mac(text: str) -> bool:
    return _mac_digits(text) is not None


@lru_cache(maxsize=131_072)
def split_mac(text: str) -> tuple[str, str] | None:
    """The MAC that a name is or holds, as `aa:bb:cc:dd:ee:ff`, and the rest of the name, such as an SSID."""
    digits, rest = _mac_digits(text), ""
    if digits is None and 12 < len(text) < 500:
        searched = _UUID.sub(lambda match: " " * len(match[0]), text)
        found = [match for match in _DIGITS_IN_NAME.finditer(searched) if is_mac(match[0])]
        # An SSID may hold a MAC of its own, but seldom with colons.
        found = [match for match in found if ":" in match[0]] or list(_COLON_MAC.finditer(searched)) or found
        if len({_mac_digits(match[0]) for match in found}) == 1:
            digits = _mac_digits(found[-1][0])
            rest = (text[: found[-1].start()] + text[found[-1].end() :]).strip(" ()[]<>:_-|/@,")
    return None if digits is None else (":".join(digits[i : i + 2] for i in range(0, 12, 2)), rest)


def looks_like_mac(text: str) -> bool:
    """Whether any text is or holds a MAC. Without a letter or colons it may as well be a number or a date."""
    return len(text) >= len("0:0:0:0:0:0") and bool(re.search(r"[A-Za-z]|(:.*){5}", text) and split_mac(text))


@lru_cache(maxsize=131_072)
def canonical_identifier(text: str) -> str:
    """`aa:bb:cc:dd:ee:ff` for a MAC in any spelling, also inside a longer name; any other name as typed, trimmed."""
    found = split_mac(text)
    return found[0] if found else unicodedata.normalize("NFC", text.strip())
