"""A located scan, as the server keeps and sends it."""

import heapq
from dataclasses import dataclass, field
from typing import Any, Self

from cwtloc.locating.inference.locator import Fix, Locator
from cwtloc.survey.places import place_name
from cwtloc.survey.scan import RADIOS, Scan

UNKNOWN, AWAY = "?", "away"
MOST_GUESSES = 8
_FROM_FIX = ("status", "room", "x", "y", "floor", "building", "confidence", "radius_m")


@dataclass(frozen=True)
class Answer:
    """`guesses` are FIND3's: names with probabilities, best first."""

    status: str = "unknown"
    room: str | None = None
    x: float | None = None
    y: float | None = None
    floor: str | None = None
    building: str | None = None
    confidence: float = 0.0
    radius_m: float | None = None
    guesses: list[dict[str, Any]] = field(default_factory=lambda: [{"location": UNKNOWN, "probability": 1}])
    latitude: float | None = None
    longitude: float | None = None

    @classmethod
    def of(cls, fix: Fix, locator: Locator) -> Self:
        if fix.label_probabilities is None:
            return cls()
        # The steady answer leads even while a rival's average is briefly a little higher.
        guesses = {_location(vars(fix)): fix.confidence}
        shares = fix.label_probabilities.tolist()
        for label in heapq.nlargest(MOST_GUESSES, range(len(shares)), shares.__getitem__):
            guesses.setdefault(_location(locator.label_names(label)), min(shares[label], fix.confidence))
        listed = [{"location": name, "probability": round(share, 4)} for name, share in guesses.items()]
        return cls(**{name: getattr(fix, name) for name in _FROM_FIX}, guesses=listed[:MOST_GUESSES])

    @property
    def location(self) -> str:
        return self.guesses[0]["location"]


AWAY_ANSWER = Answer(AWAY, guesses=[{"location": AWAY, "probability": 1}])


def _location(names: dict[str, Any]) -> str:
    return names["room"] or place_name(names, with_floor=False)


def find3_scan(scan: Scan, with_scan: bool = True) -> dict[str, Any]:
    """The Android app crashes unless `t` and both kinds of sensor are there. A viewer gets them empty."""
    room = {"l": scan.place["room"]} if "room" in scan.place and with_scan else {}
    sensors = scan.sensors if with_scan else {kind: {} for kind in RADIOS}
    return {"t": scan.stamp, "f": scan.family, "d": scan.device, **room, "s": sensors, "gps": {}}


def frame(scan: Scan, answer: Answer, event: dict[str, Any] | None = None, with_scan: bool = True) -> dict[str, Any]:
    """What the WebSocket and MQTT carry: FIND3's fields, `place` with cwtloc's, and `event` if the room has changed."""
    fields = _FROM_FIX if answer.latitude is None else (*_FROM_FIX, "latitude", "longitude")
    return {
        "sensors": find3_scan(scan, with_scan),
        "guesses": answer.guesses,
        "location": answer.location,
        "time": scan.stamp,
        "place": {name: getattr(answer, name) for name in fields},
        **({"event": event} if event else {}),
    }
