"""How old a scan is when it arrives, though its device's clock may be wrong."""

import math

STAMP_S = 0.001  # scans are stamped in whole milliseconds, so a delay within one is only rounding
JITTER_S = 1.0  # some scanners stamp whole seconds
LEAST_INTERVAL_S = 0.2  # no radio scans quicker, and an upload of old scans does
STEADY_SCANS, STEADY_S = 3, 2.0


class Delay:
    """A device's clock is believed, until scans come at their own pace and so show how far out it is.

    `offset_s` is how far it is behind the server's.
    """

    def __init__(self, offset_s: float = 0) -> None:
        self.offset_s, self._taken_s, self._came_s = offset_s, math.nan, math.nan
        self._steady = math.nan, math.nan, 0  # an offset, since when it has held, and for how many scans

    def of(self, taken_s: float, came_s: float, most_s: float = math.inf) -> float:
        """A delay beyond `most_s` is put down to the clock at once."""
        offset_s, waited_s, is_stuck = came_s - taken_s, came_s - self._came_s, taken_s == self._taken_s
        self._taken_s, self._came_s = taken_s, came_s
        if not taken_s or (is_stuck and waited_s > JITTER_S):  # it has no clock
            return 0
        steady_s, since_s, scans = self._steady
        if not (abs(offset_s - steady_s) < JITTER_S and waited_s >= LEAST_INTERVAL_S):
            steady_s, since_s, scans = offset_s, came_s, 0
        self._steady = steady_s, since_s, scans + 1
        is_steady = scans + 1 >= STEADY_SCANS and came_s - since_s >= STEADY_S
        if is_steady or not 0 <= offset_s - self.offset_s <= most_s:
            self.offset_s = offset_s
        delay_s = offset_s - self.offset_s
        return delay_s if delay_s > STAMP_S else 0
