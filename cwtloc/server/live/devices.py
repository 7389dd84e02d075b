"""What is known of one device while the server runs."""

import json
import statistics
import time
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from pydantic_core import to_json

from cwtloc.locating.inference.locator import Fix, Locator
from cwtloc.locating.tracking.clock import Clock
from cwtloc.locating.tracking.tracker import Tracker
from cwtloc.server.inputs.intake import time_ms
from cwtloc.server.live.answers import Answer
from cwtloc.server.live.checking import PendingCheck
from cwtloc.server.live.delay import Delay
from cwtloc.server.live.presence import Presence
from cwtloc.server.storage.history import DeviceRow
from cwtloc.server.storage.rows import main_readings
from cwtloc.server.surveying.recording import Recording
from cwtloc.survey.scan import Scan, is_new

TRAIL = 12
RETRIED = 4  # scans back that a sender may go; an older one is late, and moves nothing anyway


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


@dataclass(eq=False)
class Device:
    """`answer` is None until a model has seen one of its scans. Times are the server's.

    Attributes:
        last_seen, last_fresh: When its latest scan was taken, and the latest that was no repeat.
        recording, check: Its latest, which may have ended.
    """

    id: int
    first_seen: float
    last_seen: float
    scan: Scan
    answer: Answer | None = None
    presence: Presence = field(default_factory=Presence)
    last_fresh: float = 0
    recording: Recording | None = None
    check: PendingCheck | None = None
    trail: deque[Step] = field(default_factory=lambda: deque(maxlen=TRAIL))
    clock: Clock = field(default_factory=Clock)
    delay: Delay = field(default_factory=Delay)
    tracker: Tracker | None = None
    _recent: deque[tuple[float, dict]] = field(default_factory=lambda: deque(maxlen=RETRIED))
    _heard: Mapping[str, float] = field(default_factory=dict)
    _seen_monotonic: float = field(default_factory=time.monotonic)

    @classmethod
    def of(cls, row: DeviceRow) -> Self:
        assert row.scan and row.first_seen is not None and row.last_seen is not None
        scan, answer = Scan(**json.loads(row.scan)), json.loads(row.answer or "{}")
        presence, taken_s = Presence.of(answer.pop("presence", [])), time_ms(scan, row.last_seen) / 1000
        device = cls(row.id, row.first_seen, row.last_seen, scan, Answer(**answer) if answer else None, presence)
        device.clock, device.delay = Clock(taken_s), Delay(row.last_seen - taken_s)
        device.has_taken(scan)
        device.take(scan, row.last_seen)
        if device.answer and not presence.now:  # as version 2 stored it
            presence.see(device.answer, row.last_seen)
        return device

    @property
    def name(self) -> str:
        return self.scan.device

    @property
    def silence_s(self) -> float:
        """Since its latest scan was taken, also if the server's clock has been set back meanwhile."""
        return max(abs(time.time() - self.last_seen), time.monotonic() - self._seen_monotonic)

    def row(self) -> DeviceRow:
        answer = (vars(self.answer) if self.answer else {}) | {"presence": self.presence.stored()}
        scan, text = (to_json(each).decode() for each in (vars(self.scan), answer))  # much quicker than `json`
        return DeviceRow(self.id, self.scan.family, self.name, self.first_seen, self.last_seen, scan, text)

    def has_taken(self, scan: Scan) -> bool:
        """Whether a scan is one of the last few again, with the same time and readings, as a sender's retry is."""
        is_known = bool(time_ms(scan, 0)) and (scan.stamp, scan.sensors) in self._recent
        self._recent.append((scan.stamp, scan.sensors))
        return is_known

    def take(self, scan: Scan, taken_s: float) -> float | None:
        """Make a scan the latest. Returns when its readings were heard, or None if it is a repeat."""
        self.scan, self.last_seen = scan, taken_s
        self._seen_monotonic = time.monotonic() - max(0, time.time() - taken_s)
        if not is_new(heard := main_readings(scan.sensors), self._heard):
            return None
        self._heard, self.last_fresh = heard, taken_s
        return taken_s - (statistics.median(scan.ages_s.values()) if scan.ages_s else 0)

    def follow(self, query: Query, fix: Fix, now: float) -> Answer:
        """The steady answer, for the scan's own time."""
        if self.tracker is None or self.tracker.locator is not query.locator:
            self.tracker = Tracker(query.locator)
        scan = query.scan
        steady = self.tracker.follow(fix, query.readings, time_ms(scan, now) / 1000, scan.ages_s, scan.moved_m)
        return Answer.of(steady, query.locator)
