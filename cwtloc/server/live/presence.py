"""The room that a device is in, which changes only once a new one has held for a moment."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from cwtloc.server.live.answers import AWAY, UNKNOWN, Answer

# A new room must hold for one of these: so many fresh scans over so many seconds. The last is for a scanner
# that has gone quiet. `make benchmark ARGS=presence` measures what they cost and save.
HOLDS = ((2, 4.0), (5, 0.0), (1, 60.0))


class Whereabouts(NamedTuple):
    """`location` is a room, `?` or `away`."""

    location: str
    floor: str | None = None
    building: str | None = None

    @classmethod
    def of(cls, answer: Answer) -> "Whereabouts":
        return cls(answer.location, answer.floor, answer.building)


@dataclass
class Presence:
    """Times are Unix seconds.

    Attributes:
        now, since: Where the device is, and when it came there.
        last_room, last_room_at: The last place that was neither unknown nor away, and when it was last there.
    """

    now: Whereabouts | None = None
    since: float = 0
    last_room: Whereabouts | None = None
    last_room_at: float = 0
    _rival: Whereabouts | None = None
    _rival_since: float = 0
    _rival_scans: int = 0

    def see(self, answer: Answer, time_s: float, is_fresh: bool = True, at_once: bool = False) -> dict[str, Any] | None:
        """Take in a tracked answer. Returns the event, if the room changes."""
        seen = Whereabouts.of(answer)
        if seen != self._rival:
            self._rival, self._rival_since, self._rival_scans = seen, time_s, 0
        self._rival_scans += is_fresh or not self._rival_scans
        event = self.settle(time_s, not self.now or AWAY in (seen.location, self.now.location) or at_once)
        if seen == self.now:
            self.remember(answer, time_s)
        return event

    def rename(self, answer: Answer) -> None:
        """The room that it is in has that answer's name now."""
        self.now = self._rival = Whereabouts.of(answer)

    def remember(self, answer: Answer, time_s: float) -> None:
        """Take an answer as the last known room, without saying that the device is there now."""
        if answer.status == "ok":
            self.last_room, self.last_room_at = Whereabouts.of(answer), time_s

    def settle(self, time_s: float, at_once: bool = False) -> dict[str, Any] | None:
        """Returns the event, if a new room has held long enough by now."""
        rival, held_s = self._rival, time_s - self._rival_since
        if not rival or rival == self.now:
            return None
        if not at_once and not any(self._rival_scans >= scans and held_s >= seconds for scans, seconds in HOLDS):
            return None
        left, self.now, self.since = self.now, rival, self._rival_since
        if rival.location not in (UNKNOWN, AWAY):
            self.last_room, self.last_room_at = rival, self.since
        if not left and rival.location == AWAY:  # it was never here
            return None
        event = {"left": left and left.location, "entered": rival.location, "when": round(1000 * self.since)}
        return event | {"floor": rival.floor, "building": rival.building}

    def stored(self) -> list[Any]:
        return [self.now, self.since, self.last_room, self.last_room_at]

    @classmethod
    def of(cls, stored: list[Any]) -> "Presence":
        return cls(*(Whereabouts(*each) if isinstance(each, list) else each for each in stored))  # type: ignore[arg-type]
