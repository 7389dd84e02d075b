"""Telling a late scan from a clock that was set back."""

import math

LEAST_WAIT_S = 1.0  # an upload of old scans comes quicker than this
PACE_SHARE = 0.25


class Clock:
    """One device's."""

    def __init__(self, latest_s: float = -math.inf) -> None:
        self.latest_s, self._last_late = latest_s, (math.nan, math.nan)

    def is_late(self, taken_s: float, came_s: float) -> bool:
        """Whether a scan is older than the latest. Old ones that come at their own pace show the right time."""
        apart_s, waited_s = taken_s - self._last_late[0], came_s - self._last_late[1]
        if taken_s >= self.latest_s or (waited_s >= LEAST_WAIT_S and abs(apart_s - waited_s) < PACE_SHARE * waited_s):
            self.latest_s, self._last_late = taken_s, (math.nan, math.nan)
            return False
        if not (waited_s < LEAST_WAIT_S and 0 <= apart_s < 2 * LEAST_WAIT_S):  # a quick scanner's pace takes several
            self._last_late = taken_s, came_s
        return True
