"""`cwtloc.Tracker`, which the server and `locate --watch` use too."""

import math
import time
from collections.abc import Mapping, Sequence

import numpy as np

from cwtloc.errors import UserError
from cwtloc.locating.inference.locator import Fix, Locator
from cwtloc.locating.tracking.answers import TrackDecoder
from cwtloc.locating.tracking.area import Area
from cwtloc.locating.tracking.clock import Clock
from cwtloc.locating.tracking.track import Belief, Observation, Track
from cwtloc.survey.identifiers import canonical_identifier
from cwtloc.survey.scan import clean_readings, fresh_readings, is_number


class Tracker:
    """Follows one device. Use one for each, and from one thread at a time. `current` is where it is now.

    Args:
        remember: Keep every scan's state, for `whole_walk`.
    """

    def __init__(self, locator: Locator, remember: bool = False) -> None:
        self.locator, self.current, self._area = locator, Fix(), Area(locator.places, locator.metadata.walkable)
        # Late scans are followed on a track of their own.
        self._clock, self._tracks = (
            Clock(),
            {late: Track(locator.metadata.motion, self._area) for late in (False, True)},
        )
        self._decoder = TrackDecoder(self._area)
        self._beliefs: list[tuple[bool, Belief, Fix]] | None = [] if remember else None

    def update(
        self,
        scan: Mapping[str, float],
        time_s: float | None = None,
        ages_s: Mapping[str, float] | None = None,
        moved_m: Sequence[float] | None = None,
    ) -> Fix:
        """Where the device was at this scan. One that is older than the latest does not change `current`.

        Args:
            scan, ages_s: As for `Locator.locate`.
            time_s: When it was taken, in seconds on any clock; by default, now.
            moved_m: Metres along the survey's x and y since the last scan, if the device counts its steps.
        """
        time_s = time.time() if time_s is None else time_s
        if not is_number(time_s):
            raise UserError(f"time_s is {time_s!r}: give a number of seconds.")
        if moved_m is not None and not (len(moved_m) == 2 and all(map(is_number, moved_m))):
            raise UserError(f"moved_m is {moved_m!r}: give two numbers, the metres along x and along y.")
        return self.follow(self.locator.locate(scan, ages_s), clean_readings(scan), time_s, ages_s, moved_m)

    def follow(
        self,
        fix: Fix,
        readings: Mapping[str, float],
        time_s: float,
        ages_s: Mapping[str, float] | None = None,
        moved_m: Sequence[float] | None = None,
    ) -> Fix:
        """As `update`, for a scan that is cleaned and located already."""
        places, late = self.locator.places, self._clock.is_late(time_s, time.monotonic())
        is_anywhere = fix.x is not None and self.locator.metadata.task == "position"
        position = complex(*places.frame.to_metres(np.array([fix.x, fix.y]))) if is_anywhere else None
        probabilities = np.zeros(len(places)) if fix.probabilities is None else fix.probabilities
        labels = np.zeros(places.labels.max() + 1) if fix.label_probabilities is None else fix.label_probabilities
        moved = None if moved_m is None else complex(*moved_m)
        age_s = self._mean_age_s(readings, ages_s) if ages_s else math.nan
        belief = self._tracks[late].update(
            Observation(
                time_s, readings, fix.status == "ok", labels, position, fix.radius_m or 0, probabilities, age_s, moved
            )
        )
        if self._beliefs is not None:
            self._beliefs.append((late, belief, fix))
        answer = self._fix(belief, fix)
        self.current = self.current if late else answer
        return answer

    def whole_walk(self) -> list[Fix]:
        """An answer for each scan so far, with what the later scans tell."""
        if self._beliefs is None:
            raise UserError("This tracker keeps no past: make it with Tracker(locator, remember=True).")
        walks = {
            late: iter(track.whole_walk([belief for own, belief, _ in self._beliefs if own == late]))
            for late, track in self._tracks.items()
        }
        return [self._fix(next(walks[late]), fix) for late, _, fix in self._beliefs]

    def _fix(self, belief: Belief, own: Fix) -> Fix:
        counts = {"known": np.array(own.known_access_points), "new": np.array(own.new_access_points)}
        return self.locator.fix_of(self._decoder(belief) | counts)

    def _mean_age_s(self, readings: Mapping[str, float], ages_s: Mapping[str, float]) -> float:
        used = fresh_readings(readings, ages_s, self.locator.metadata.max_age_s)
        ages = [age for name, age in ages_s.items() if is_number(age) and canonical_identifier(name) in used]
        return sum(ages) / len(ages) if ages else math.nan
