"""Names, labels and times as the server keeps them."""

import unicodedata
from difflib import SequenceMatcher
from functools import lru_cache
from typing import Any

from cwtloc.errors import UserError
from cwtloc.server.settings import MAX_NAME_LENGTH, MAX_READINGS, Refusal
from cwtloc.survey.scan import Scan, by_identifier, epoch_seconds

REAL_CLOCK_S = (1e9, 1e10)  # outside these years, `t` is an ESP's uptime or nonsense
LEAST_MISSPELT = 4  # letters; shorter names all look alike
_seconds = lru_cache(maxsize=1024)(epoch_seconds)  # asked several times for each scan


def check_text(text: str, what: str) -> str:
    if len(text) > MAX_NAME_LENGTH:
        raise Refusal(f"The {what} is past the limit of {MAX_NAME_LENGTH} characters.")
    if not text.isprintable() and any(unicodedata.category(sign) in ("Cc", "Cs") for sign in text):
        raise Refusal(f"The {what} holds a control character or broken Unicode.")
    return text


@lru_cache(maxsize=20_000)
def clean_name(name: str, what: str = "name") -> str:
    """Trimmed and in lower case, as FIND3 keeps families, devices and rooms."""
    if not name.strip():
        raise Refusal(f"The {what} is missing.")
    return check_text(name.strip().lower(), what)


def is_misspelling(name: str, known: str) -> bool:
    """Whether a letter was dropped, added, swapped or mistyped. Names that differ in a digit are meant to."""
    blocks = SequenceMatcher(None, name, known).get_opcodes()
    differing = "".join(name[a:b] + known[c:d] for how, a, b, c, d in blocks if how != "equal")
    return len(known) >= LEAST_MISSPELT and len(differing) <= 2 and not any(sign.isdigit() for sign in differing)


def cleaned(scan: Scan) -> Scan:
    """The scan as it is stored, or a refusal that says what is wrong with it."""
    count = sum(map(len, scan.sensors.values()))
    if not 0 < count <= MAX_READINGS:
        raise Refusal(f"A scan needs from 1 to {MAX_READINGS:,} readings, and this has {count:,}.")
    if scan.stamp < 0:
        raise Refusal("The timestamp is negative.")
    sensors = {
        check_text(kind, "kind of sensor"): by_identifier(
            (clean_name(name, "AP identifier"), value) for name, value in values.items() if name.strip()
        )
        for kind, values in scan.sensors.items()
    }
    ages_s = {name.lower(): age for name, age in scan.ages_s.items()}
    family, device = clean_name(scan.family, "family"), clean_name(scan.device, "device")
    try:
        return Scan(
            family, device, _whole_stamp(scan), sensors, cleaned_place(scan.place), ages_s, scan.moved_m
        ).cleaned()
    except UserError as error:
        raise Refusal(str(error)) from error


def _whole_stamp(scan: Scan) -> int:
    """FIND3's clients read `t` as a whole number, so a time with a fraction becomes milliseconds."""
    return int(scan.stamp) if scan.stamp == int(scan.stamp) else time_ms(scan, 0) or int(scan.stamp)


def cleaned_place(place: dict[str, Any]) -> dict[str, Any]:
    place = {name: value for name, value in place.items() if value is not None and str(value).strip()}
    if ("x" in place) != ("y" in place):
        raise Refusal("A position needs both x and y.")
    for name in place.keys() & {"floor", "building"}:
        place[name] = check_text(place[name].strip(), name)
    return place | ({"room": clean_name(place["room"], "room")} if "room" in place else {})


def is_labelled(scan: Scan) -> bool:
    return "room" in scan.place or "x" in scan.place


def time_ms(scan: Scan, otherwise_s: float) -> int:
    seconds = _seconds(scan.stamp)
    return round(1000 * (seconds if REAL_CLOCK_S[0] < seconds < REAL_CLOCK_S[1] else otherwise_s))
