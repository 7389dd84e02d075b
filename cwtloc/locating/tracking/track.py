"""What is believed of one device, scan after scan."""

import math
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from cwtloc.locating.inference.motion import Motion
from cwtloc.locating.tracking.area import Area
from cwtloc.locating.tracking.particles import Estimate, ParticleFilter, Sighting, Step, smoothed
from cwtloc.survey.scan import is_new

SCAN_WEIGHT = 0.4  # of a new scan in the labels' probabilities, so that one odd scan changes no room
SCANS_TO_FOLLOW = 3  # this many agreeing scans in a row always win, unknown ones too
USUAL_INTERVAL_S = 5.0
FORGET_AFTER_S = 120.0
OUTDATED_S = 45.0  # after this long the labels are a new scan's alone, and after 20 s it outweighs the earlier ones
TAKEOVER_S = 20.0  # a scan that is resent for this long is all that is known
MOST_LAG_S = 15.0
LEAST_PACE_M_PER_S = Motion().pace_m_per_s  # for the radius; a slower survey's own fell short on training walks
FASTEST_M_PER_S = 5.0  # steps that claim more are a fault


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
    probabilities: np.ndarray
    age_s: float = math.nan
    moved_m: complex | None = None


@dataclass(frozen=True, eq=False)
class Belief:
    """Where a device is. `labels` is (labels,) probabilities, and `radius_m` that of its recent scans alone."""

    is_known: bool
    labels: np.ndarray
    estimate: Estimate | None
    step: Step  # what the position's filter was given
    radius_m: float
    streak: int | None = None  # the label that the last few scans all gave
    own: np.ndarray | None = None  # (labels,) from its scan alone, if that was known
    weight: float = 1.0  # of `own` for the scans before it
    starts: bool = False  # the position's filter started afresh
    unseen_m: float = 0.0  # how far it may have walked since its readings were heard


class Track:
    """Labels are averaged, not multiplied as in a Bayes filter, since successive scans err alike."""

    def __init__(self, motion: Motion, area: Area) -> None:
        self.motion, self.area, self.time_s = motion, area, -math.inf
        self._filter: ParticleFilter | None = None
        self._starts = False

    def update(self, scan: Observation) -> Belief:
        """A scan from before the last, or long after it, starts afresh."""
        elapsed_s, self.time_s = scan.time_s - self.time_s, scan.time_s
        if abs(scan.moved_m or 0) > FASTEST_M_PER_S * (elapsed_s + USUAL_INTERVAL_S):
            scan = replace(scan, moved_m=None)
        if not 0 <= elapsed_s <= FORGET_AFTER_S:
            sighting = self._start(scan)
        elif not scan.readings or is_new(scan.readings, self._last.readings) or scan.is_known != self._last.is_known:
            sighting = self._take_in(scan)
        elif scan.time_s - self._last.time_s >= TAKEOVER_S and scan.moved_m is None:
            sighting = self._start(replace(self._last, time_s=scan.time_s - TAKEOVER_S))
        else:
            sighting = None
        step = Step(elapsed_s or USUAL_INTERVAL_S, scan.moved_m, sighting)  # times may be too coarse to differ
        starts, self._starts = self._starts or bool(sighting and not self._filter), False
        if self._filter:
            self._filter.advance(step)
        elif sighting:
            self._filter, self._radius_m = ParticleFilter(sighting, self.motion, self.area), self._last.radius_m
        return self._believe(scan, step, starts)

    def _start(self, scan: Observation) -> Sighting | None:
        self._last, self._earlier, self._weight, self._is_known = scan, scan.labels, 1.0, scan.is_known
        self._usual_count, self._recent = float(len(scan.readings)), deque([self._verdict(scan)], SCANS_TO_FOLLOW)
        self._radius_m, self._starts, self._filter = scan.radius_m, True, None
        return self._sighting(scan)

    def _take_in(self, scan: Observation) -> Sighting | None:
        self._recent.append(self._verdict(scan))
        if not self._is_known or all(verdict is None for verdict in self._recent):
            return self._start(scan)
        # A scan cut short says little. That is judged by the device's own count, since some hear only one band.
        fullness = min(1, 2 * len(scan.readings) / max(1, self._usual_count))
        self._usual_count += (len(scan.readings) - self._usual_count) / SCANS_TO_FOLLOW
        gap = min(1, (scan.time_s - self._last.time_s) / OUTDATED_S)
        self._last, self._earlier = scan, self._labels
        self._weight = fullness * (SCAN_WEIGHT + (1 - SCAN_WEIGHT) * gap**2)
        if not scan.is_known or scan.position is None:
            return None
        self._radius_m += SCAN_WEIGHT * fullness * (scan.radius_m - self._radius_m)
        return self._sighting(scan)

    def _sighting(self, scan: Observation) -> Sighting | None:
        if scan.position is None:
            return None
        return Sighting.of(scan.position, scan.radius_m, scan.probabilities, self._stale_s(scan), self.area)

    def _stale_s(self, scan: Observation) -> float:
        return 0 if math.isnan(scan.age_s) else min(MOST_LAG_S, max(0, scan.age_s - self.motion.usual_age_s))

    def _believe(self, scan: Observation, step: Step, starts: bool) -> Belief:
        last = self._last
        # The longer a scan is resent, the less the scans before it say about the present.
        resent = min(1, (scan.time_s - last.time_s) / TAKEOVER_S) if scan.moved_m is None else 0
        weight = max(self._weight, resent)
        self._labels = (1 - weight) * self._earlier + weight * last.labels * (last.is_known or not self._is_known)
        agree = len(self._recent) == SCANS_TO_FOLLOW and len(set(self._recent)) == 1
        return Belief(
            self._is_known,
            self._labels,
            self._filter.estimate if self._filter else None,
            step,
            self._radius_m,
            streak=self._recent[0] if agree else None,
            own=last.labels if last.is_known else None,
            weight=min(self._weight, SCAN_WEIGHT) if scan is last else resent,
            starts=starts,
            unseen_m=max(LEAST_PACE_M_PER_S, self.motion.pace_m_per_s) * self._stale_s(last)
            if scan.moved_m is None
            else 0,
        )

    @staticmethod
    def _verdict(scan: Observation) -> int | None:
        return int(scan.labels.argmax()) if scan.is_known else None

    def whole_walk(self, beliefs: list[Belief]) -> list[Belief]:
        """This track's successive beliefs, each with what the later scans tell."""
        result: list[Belief] = []
        starts = [number for number, belief in enumerate(beliefs) if belief.starts or not number]
        for start, end in pairwise([*starts, len(beliefs)]):
            part = beliefs[start:end]
            forwards = [each.estimate for each in part if each.estimate]
            estimates = (
                smoothed([each.step for each in part], forwards, self.motion, self.area)
                if forwards
                else [None] * len(part)
            )
            later, backwards = part[-1].labels, []
            for belief, estimate in zip(reversed(part), reversed(estimates), strict=True):
                if belief.own is not None:
                    later = later + belief.weight * (belief.own - later)
                labels = (belief.labels + later) / 2 if belief.is_known else belief.labels
                backwards.append(replace(belief, labels=labels, estimate=estimate, starts=len(part) == 1))
            result += reversed(backwards)
        return result
