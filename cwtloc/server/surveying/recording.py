"""Labelling a device's next scans with the place that the owner gave on the page."""

import time
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from cwtloc.server.settings import Refusal
from cwtloc.server.storage.rows import heard_hash
from cwtloc.server.storage.scans import RECORDING, Labelled
from cwtloc.survey.scan import Scan
from cwtloc.text import quoted

LASTS_S = 15 * 60  # so that a forgotten tap cannot mislabel tomorrow's scans
LONGEST_LEG_S = 60  # between two taps of a walk; nobody keeps one line and pace for longer
MOST_TAPS = 2000


class Tap(NamedTuple):
    """`time` is the server's. After a tap that was lost, the way to this one is not known."""

    time: float
    x: float
    y: float
    after_lost: bool = False


class Heard(NamedTuple):
    """A fresh scan, and when its readings were heard."""

    time: float
    labelled: Labelled


@dataclass(eq=False)
class Recording:
    """Of a `room`, a `point` or a `walk`. A walk has no `wanted`.

    Attributes:
        outcome: `recording`, and later why it ended.
        passed_over: Scans that were repeats, or older than the start.
        dropped: A walk's scans that no two taps place.
        problem: Why scans are not being stored.
        waiting: A walk's scans since its last tap.
        placed: Its other scans, by their ids, in case a tap is taken back.
    """

    id: int
    kind: str
    place: dict[str, Any]
    wanted: int | None
    outcome: str = RECORDING
    stored: int = 0
    passed_over: int = 0
    dropped: int = 0
    problem: str | None = None
    began: float = field(default_factory=time.time)
    taps: list[Tap] = field(default_factory=list)
    waiting: list[Heard] = field(default_factory=list)
    placed: dict[int, Heard] = field(default_factory=dict)
    _seen: set[int] = field(default_factory=set)

    @property
    def active(self) -> bool:
        return self.outcome == RECORDING

    @property
    def unplaced(self) -> int:
        return len(self.waiting)

    @property
    def lapsed(self) -> bool:
        return time.time() > (self.taps[-1].time if self.taps else self.began) + LASTS_S

    def takes(self, labelled: Labelled, heard_at: float | None) -> bool:
        """Whether it keeps a scan, for `ready` to give. A scan's own label is never overruled."""
        scan = labelled.scan
        if not self.active or (self.wanted and self.stored >= self.wanted):
            return False
        if self._disagrees(scan):
            own = quoted(scan.place["room"]) if "room" in scan.place else "with a place"
            self.problem = f"Its scanner labels its scans {own} itself: switch it from learning to tracking."
            return False
        self.problem = None
        if heard_at is None or heard_at < self.began or (heard := heard_hash(scan.sensors)) in self._seen:
            self.passed_over += 1
            return False
        self._seen.add(heard)
        if self.kind == "walk" and scan.place:  # acknowledged as labelled, so it cannot wait in memory
            self.problem = "Its scanner labels its scans itself: switch it from learning to tracking."
            return False
        self.waiting.append(Heard(heard_at, labelled))
        return True

    def _disagrees(self, scan: Scan) -> bool:
        return "x" in scan.place or any(self.place.get(name, value) != value for name, value in scan.place.items())

    def ready(self) -> list[Heard]:
        """The waiting scans whose place is known now, with their labels. They count as stored."""
        last_s = self.taps[-1].time if self.taps else float("inf")
        due = [each for each in self.waiting if each.time <= last_s]
        self.waiting, found = [each for each in self.waiting if each.time > last_s], []
        for heard_at, labelled in due:
            if (position := self._position(heard_at)) is not None:
                scan = replace(labelled.scan, place=labelled.scan.place | self.place | position)
                found.append(Heard(heard_at, labelled._replace(scan=scan)))
        self.stored, self.dropped = self.stored + len(found), self.dropped + len(due) - len(found)
        return found

    def _position(self, time_s: float) -> dict[str, float] | None:
        if not self.taps:
            return {}
        for start, end in zip(reversed(self.taps[:-1]), reversed(self.taps[1:]), strict=True):
            if start.time <= time_s <= end.time <= start.time + LONGEST_LEG_S and not end.after_lost:
                share = (time_s - start.time) / (end.time - start.time)
                return {"x": start.x + share * (end.x - start.x), "y": start.y + share * (end.y - start.y)}
        return None

    def add_tap(self, tap: Tap) -> None:
        if len(self.taps) >= MOST_TAPS:
            raise Refusal(f"A walk takes up to {MOST_TAPS:,} taps: finish it, and start another.")
        if tap.time < self.taps[-1].time:
            raise Refusal("That tap is older than the last one, and is left out.")
        if tap.time > self.taps[-1].time:  # or else it is the same one, sent again
            self.taps.append(tap)

    def take_back_tap(self) -> list[int]:
        """Returns the ids of the scans that it placed, which wait again."""
        if len(self.taps) < 2:
            raise Refusal("That is the walk's start: finish the walk, and start again.")
        self.taps.pop()
        ids = [number for number, heard in self.placed.items() if heard.time > self.taps[-1].time]
        self.waiting += map(self.placed.pop, ids)
        self.stored -= len(ids)
        return ids
