"""What is known of one device while the server runs."""

import json
import math
import statistics
from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from cwtloc.locating.inference.locator import Fix, Locator
from cwtloc.locating.tracking.clock import Clock
from cwtloc.locating.tracking.tracker import Tracker
from cwtloc.server.inputs.intake import time_ms
from cwtloc.server.live.answers import Answer
from cwtloc.server.live.checking import PendingCheck
from cwtloc.server.storage.history import DeviceRow
from cwtloc.server.surveying.recording import Recording
from cwtloc.survey.scan import Scan, is_new

TRAIL = 12
RETRIED = 4  # scans back that a sender may go; an older one is late, and moves nothing anyway
STEADY_S = 1.0
STAMP_S = 0.001  # scans are stamped in whole milliseconds, so a delay within one is only rounding


class Query(NamedTuple):
    """A scan's readings, and the model that was serving when it came."""

    locator: Locator
    readings: dict[str, float]
    scan: Scan


class Step(NamedTuple):
    """A point of a trail, in metres."""

    time: float
    x: float
    y: float
    floor: str | None
    building: str | None


class Delay:
    """How long a device's scans took to arrive, beyond the least that they do. Its clock may be wrong."""

    def __init__(self) -> None:
        self._least_s, self._taken_s, self._came_s = math.inf, math.nan, math.nan

    def of(self, taken_s: float, came_s: float) -> float:
        if not taken_s or taken_s == self._taken_s:  # it has no clock
            return 0
        offset_s, waited_s = came_s - taken_s, came_s - self._came_s
        is_steady = waited_s >= STEADY_S and abs(taken_s - self._taken_s - waited_s) < STEADY_S / 2
        self._least_s = offset_s if is_steady else min(self._least_s, offset_s)
        self._taken_s, self._came_s = taken_s, came_s
        delay_s = offset_s - self._least_s
        return delay_s if delay_s > STAMP_S else 0


@dataclass(eq=False)
class Device:
    """`answer` is None until a model has seen one of its scans. Times are the server's.

    Attributes:
        last_fresh: When a scan last came that was no repeat.
        recording: Its latest, which may have ended.
    """

    id: int
    first_seen: float
    last_seen: float
    scan: Scan
    answer: Answer | None = None
    last_fresh: float = 0
    published_away: bool = False
    recording: Recording | None = None
    check: PendingCheck | None = None
    trail: deque[Step] = field(default_factory=lambda: deque(maxlen=TRAIL))
    clock: Clock = field(default_factory=Clock)
    tracker: Tracker | None = None
    _recent: deque[tuple[float, dict]] = field(default_factory=lambda: deque(maxlen=RETRIED))
    _delay: Delay = field(default_factory=Delay)
    _heard: dict[str, float] = field(default_factory=dict)

    @classmethod
    def of(cls, row: DeviceRow) -> Self:
        assert row.scan and row.first_seen is not None and row.last_seen is not None
        scan, answer = Scan(**json.loads(row.scan)), Answer(**json.loads(row.answer)) if row.answer else None
        device = cls(row.id, row.first_seen, row.last_seen, scan, answer)
        device.clock.is_late(time_ms(scan, row.last_seen) / 1000, row.last_seen)
        device.take(scan, row.last_seen)
        return device

    @property
    def name(self) -> str:
        return self.scan.device

    def row(self) -> DeviceRow:
        scan, answer = json.dumps(vars(self.scan)), json.dumps(vars(self.answer)) if self.answer else None
        return DeviceRow(self.id, self.scan.family, self.name, self.first_seen, self.last_seen, scan, answer)

    def has_taken(self, scan: Scan) -> bool:
        """Whether a scan is one of the last few again, with the same time and readings, as a sender's retry is."""
        is_known = bool(time_ms(scan, 0)) and (scan.stamp, scan.sensors) in self._recent
        self._recent.append((scan.stamp, scan.sensors))
        return is_known

    def take(self, scan: Scan, now: float) -> float | None:
        """Make a scan the latest. Returns when its readings were heard, or None if it is a repeat."""
        self.scan, self.last_seen = scan, now
        delay_s, heard = self._delay.of(time_ms(scan, 0) / 1000, now), scan.sensors["wifi"] or scan.sensors["bluetooth"]
        if not is_new(heard, self._heard):
            return None
        self._heard, self.last_fresh = heard, now
        return now - delay_s - statistics.median(scan.ages_s.values() or [0])

    def follow(self, query: Query, fix: Fix, now: float) -> Answer:
        """The steady answer, for the scan's own time."""
        if self.tracker is None or self.tracker.locator is not query.locator:
            self.tracker = Tracker(query.locator)
        scan = query.scan
        steady = self.tracker.follow(fix, query.readings, time_ms(scan, now) / 1000, scan.ages_s, scan.moved_m)
        return Answer.of(steady, query.locator)
