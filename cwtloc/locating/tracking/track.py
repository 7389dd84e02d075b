"""What is believed of one device, scan after scan."""

import math
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from cwtloc.locating.inference.motion import Motion
from cwtloc.locating.tracking.positions import PositionFilter, Stage, smoothed
from cwtloc.survey.scan import is_new

SCAN_WEIGHT = 0.4  # of a new scan in the labels' probabilities, so that one odd scan changes no room
SCANS_TO_FOLLOW = 3  # this many agreeing scans in a row always win, unknown ones too
USUAL_INTERVAL_S = 5.0
FORGET_AFTER_S = 120.0
TAKEOVER_S = 20.0  # a scan that is resent for this long is all that is known
MOST_LAG_S = 15.0
FASTEST_M_PER_S = 5.0  # steps that claim more are a fault
SPREADS_IN_RADIUS = 2.15  # for a normal error, 90% of which the radius holds
LEAST_SPREAD_M = 0.05


@dataclass(frozen=True, eq=False)
class Observation:
    """One scan, and the model's answer for it alone.

    Attributes:
        readings: `{AP: dBm}`, to tell a resent scan.
        labels: (labels,) calibrated probabilities.
        position: x + i·y in the model's frame; None in a room without coordinates.
        age_s: The mean age of its readings.
        moved_m: On the plan since the last scan, as x + i·y, where steps tell.
    """

    time_s: float
    readings: Mapping[Any, float]
    is_known: bool
    labels: np.ndarray
    position: complex | None
    radius_m: float
    age_s: float = math.nan
    moved_m: complex | None = None


@dataclass(frozen=True, eq=False)
class Belief:
    """Where a device is. `labels` is (labels,) probabilities, and `radius_m` that of its recent scans alone."""

    is_known: bool
    labels: np.ndarray
    stage: Stage | None
    radius_m: float
    has_steps: bool = False
    streak: int | None = None  # the label that the last few scans all gave
    own: np.ndarray | None = None  # (labels,) from its scan alone, if that was known
    weight: float = 1.0  # of `own` for the scans before it
    starts: bool = False  # the position's filter started afresh


class Track:
    """Labels are averaged, not multiplied as in a Bayes filter, since successive scans err alike."""

    def __init__(self, motion: Motion) -> None:
        self.motion, self.time_s = motion, -math.inf
        self._filter: PositionFilter | None = None

    def update(self, scan: Observation) -> Belief:
        """A scan from before the last, or long after it, starts afresh."""
        elapsed_s, self.time_s = scan.time_s - self.time_s, scan.time_s
        if not 0 <= elapsed_s <= FORGET_AFTER_S:
            self._start(scan)
            return self._believe(scan)
        if abs(scan.moved_m or 0) > FASTEST_M_PER_S * (elapsed_s + USUAL_INTERVAL_S):
            scan = replace(scan, moved_m=None)
        if self._filter:  # times may be too coarse to differ
            self._filter.predict(elapsed_s or USUAL_INTERVAL_S, scan.moved_m, self._spread_m(self._radius_m))
        self._walked.append((scan.time_s, self._walked[-1][1] + (scan.moved_m or 0)))
        if is_new(scan.readings, self._last.readings) or scan.is_known != self._last.is_known:
            self._take_in(scan)
        elif scan.time_s - self._last.time_s >= TAKEOVER_S and scan.moved_m is None:
            self._start(replace(self._last, time_s=scan.time_s - TAKEOVER_S))
        return self._believe(scan)

    def _start(self, scan: Observation) -> None:
        self._last, self._earlier, self._weight, self._is_known = scan, scan.labels, 1.0, scan.is_known
        self._usual_count, self._recent = float(len(scan.readings)), deque([self._verdict(scan)], SCANS_TO_FOLLOW)
        self._walked = deque([(self.time_s, 0j)], 64)
        self._start_filter(scan)

    def _start_filter(self, scan: Observation) -> None:
        self._radius_m, self._starts, self._filter = scan.radius_m, True, None
        if scan.position is not None:
            self._filter = PositionFilter(scan.position, self._spread_m(scan.radius_m), self.motion.pace_m_per_s)

    def _take_in(self, scan: Observation) -> None:
        self._recent.append(self._verdict(scan))
        if not self._is_known or all(verdict is None for verdict in self._recent):
            self._start(scan)
            return
        # A scan cut short says little. That is judged by the device's own count, since some hear only one band.
        fullness = min(1, 2 * len(scan.readings) / max(1, self._usual_count))
        self._usual_count += (len(scan.readings) - self._usual_count) / SCANS_TO_FOLLOW
        gap = min(1, (scan.time_s - self._last.time_s) / FORGET_AFTER_S)
        self._last, self._earlier = scan, self._labels
        self._weight = fullness * (SCAN_WEIGHT + (1 - SCAN_WEIGHT) * gap**2)
        if not scan.is_known or scan.position is None:
            return
        if self._filter is None:
            self._start_filter(scan)
            return
        self._radius_m += SCAN_WEIGHT * fullness * (scan.radius_m - self._radius_m)
        older_s = 0 if math.isnan(scan.age_s) else max(0, scan.age_s - self.motion.usual_age_s)
        lag_s, position = min(MOST_LAG_S, self.motion.lag_s + older_s), scan.position
        if scan.moved_m is not None:  # the steps since it was heard bring it up to date
            times_s, walked_m = zip(*self._walked, strict=True)
            position, lag_s = position + walked_m[-1] - complex(np.interp(scan.time_s - lag_s, times_s, walked_m)), 0
        self._filter.correct(position, self._spread_m(scan.radius_m), lag_s)

    def _believe(self, scan: Observation) -> Belief:
        last, starts, self._starts = self._last, self._starts, False
        # The longer a scan is resent, the less the scans before it say about the present.
        resent = min(1, (scan.time_s - last.time_s) / TAKEOVER_S) if scan.moved_m is None else 0
        weight = max(self._weight, resent)
        self._labels = (1 - weight) * self._earlier + weight * last.labels * (last.is_known or not self._is_known)
        agree = len(self._recent) == SCANS_TO_FOLLOW and len(set(self._recent)) == 1
        return Belief(
            self._is_known,
            self._labels,
            self._filter.stage() if self._filter else None,
            self._radius_m,
            has_steps=scan.moved_m is not None,
            streak=self._recent[0] if agree else None,
            own=last.labels if last.is_known else None,
            weight=min(self._weight, SCAN_WEIGHT) if scan is last else resent,
            starts=starts,
        )

    @staticmethod
    def _verdict(scan: Observation) -> int | None:
        return int(scan.labels.argmax()) if scan.is_known else None

    @staticmethod
    def _spread_m(radius_m: float) -> float:
        return max(LEAST_SPREAD_M, radius_m / SPREADS_IN_RADIUS)


def whole_walk(beliefs: list[Belief]) -> list[Belief]:
    """A track's successive beliefs, each with what the later scans tell."""
    result: list[Belief] = []
    starts = [number for number, belief in enumerate(beliefs) if belief.starts or not number]
    for start, end in pairwise([*starts, len(beliefs)]):
        part = beliefs[start:end]
        stages = smoothed([each.stage for each in part if each.stage]) if part[0].stage else [None] * len(part)
        later, backwards = part[-1].labels, []
        for belief, stage in zip(reversed(part), reversed(stages), strict=True):
            if belief.own is not None:
                later = later + belief.weight * (belief.own - later)
            labels = (belief.labels + later) / 2 if belief.is_known else belief.labels
            backwards.append(replace(belief, labels=labels, stage=stage, starts=len(part) == 1))
        result += reversed(backwards)
    return result
