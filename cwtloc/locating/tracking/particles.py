"""Where a device is: a particle filter. Positions are complex numbers, x + i·y in metres.

The constants were chosen together, on held-out training walks of four sites and on simulated walks of two more.
"""

import math
from collections import deque
from collections.abc import Iterable
from typing import NamedTuple, cast

import numpy as np

from cwtloc.locating.inference.motion import Motion
from cwtloc.locating.tracking.area import Area

PARTICLES, PLACES = 400, 16  # few enough for an update to cost less than a locate
NEWCOMERS = 20  # at each scan, the weakest particles start again around its answer
SPREADS_IN_RADIUS = 1.52  # √ln 10: a normal error's 90% radius, over its root mean square
LEAST_SPREAD_M = 0.05
FIRST_SPREADS = 0.85  # of the particles around a track's first answer
# Without steps, each particle keeps a course for a while, and also wanders, the more so where courses are short.
WANDER_S, MOST_WANDER = 100.0, 1.8  # the second in metres over a second
BRISK_M_PER_S, BRISK_SHARE, PACE_S = 1.4, 0.16, 75.0  # some walk briskly, and each keeps its pace this long
# With steps, each has its own idea of the stride and of north.
STRIDE_SPREAD, HEADING_SPREAD = 0.1, 0.16
STEP_NOISE_M2_PER_M, STANDING_NOISE_M2_PER_S = 0.2, 0.005
# Successive scans err alike. So one counts in full only after some time, and each particle learns the answers' bias,
# which fades with time and with the way walked. Only steps can tell a bias well from a move.
LEAST_WEIGHT, INDEPENDENT_S, WEIGHT_BESIDE_STEPS = 0.44, 3.7, 0.7
BIAS_LEARNT, BIAS_LEARNT_BESIDE_STEPS, BIAS_S, BIAS_SPREADS = 0.08, 0.5, 165.0, 0.8
# A scan's likelihood is a geometric mean of two Student curves: around its likeliest places, and around its answer.
PLACES_SHARE, PLACE_SPREADS, PLACE_SPACINGS, ANSWER_SPREADS = 0.42, 0.8, 0.25, 0.65
LEAPS_PER_S = 1.6e-3  # the chance of turning up wherever the scan says, as after a lift or a run
OFF_GROUND = 0.28  # the weight that a particle keeps after a second where one cannot walk
LAG_LEFT = 0.5  # of the answers' lag, a guessed course makes up for the rest
SMOOTHING_SPREADS = 0.2  # of the median
# Normal noise with a mean square of 1. Drawing it afresh would take a fifth of an update's time.
_NOISE = np.random.default_rng(0).normal(0, math.sqrt(0.5), 2 * 2**16).view(complex)


class Sighting(NamedTuple):
    """What one scan says.

    Attributes:
        places, chances: Its likeliest places on its floor, and their probabilities.
        stale_s: How much older than usual its readings are.
    """

    position: complex
    spread_m: float
    floor: int
    places: np.ndarray
    chances: np.ndarray
    stale_s: float

    @classmethod
    def of(
        cls, position: complex, radius_m: float, probabilities: np.ndarray, stale_s: float, area: Area
    ) -> "Sighting":
        located = probabilities * area.places.located
        top = located.argpartition(-min(PLACES, len(located)))[-PLACES:]
        floor = int(np.bincount(area.places.floors[top], located[top]).argmax())
        chances = located[top] * (area.places.floors[top] == floor)
        spread_m, chances = max(LEAST_SPREAD_M, radius_m / SPREADS_IN_RADIUS), chances / (chances.sum() + 1e-30)
        shift = position - chances @ area.centres[top]  # an answer may lie beyond the surveyed places
        return cls(position, spread_m, floor, area.centres[top] + shift * (abs(shift) < spread_m), chances, stale_s)


class Step(NamedTuple):
    """From one scan to the next: the time, the way walked if steps tell, and what the scan says if that is new."""

    elapsed_s: float
    moved_m: complex | None
    sighting: Sighting | None


class Estimate(NamedTuple):
    position: complex
    variance_m2: float


class ParticleFilter:
    """It is seeded, so the same scans always give the same track. `backwards` runs against the time.

    Attributes:
        estimate, expected: After the last scan, and just before it was taken in. Only a backward run keeps the second.
    """

    def __init__(self, first: Sighting, motion: Motion, area: Area, backwards: bool = False) -> None:
        self._motion, self._area, self._rng, self._last = motion, area, np.random.default_rng(0), first
        self._paces, self._lag_sign = self._drawn_paces(), -1 if backwards else 1
        self._positions, self._velocities = (
            first.position + FIRST_SPREADS * first.spread_m * self._noise(),
            self._paces * self._noise(),
        )
        self._biases = np.zeros(PARTICLES, complex)
        self._strides = np.exp(STRIDE_SPREAD * self._noise().real + 1j * HEADING_SPREAD * self._noise().real)
        self._weights, self._walked, self._waited_s = np.ones(PARTICLES), deque([(0.0, 0j)], 32), 0.0
        self.estimate = self.expected = self._settle(2)

    def advance(self, step: Step) -> Estimate:
        """With neither steps nor a new scan nothing is known of a move, so the device stays and the time is kept."""
        (time_s, walked_m), self._waited_s = self._walked[-1], self._waited_s + step.elapsed_s
        if step.moved_m is None and step.sighting is None:
            return self.estimate
        elapsed_s, self._waited_s = self._waited_s, 0
        self._walked.append((time_s + elapsed_s, walked_m + (step.moved_m or 0)))
        self._move(elapsed_s, step.moved_m)
        if self._lag_sign < 0:
            self.expected = self._mean()
        if step.sighting is not None:
            self._weigh(step.sighting, elapsed_s, step.moved_m)
        self.estimate = self._settle(elapsed_s)
        return self.estimate

    def _mean(self) -> Estimate:
        position = self._weights @ self._positions
        return Estimate(position, self._weights @ _squared(self._positions - position))

    def _noise(self, count: int = PARTICLES) -> np.ndarray:
        start = int(self._rng.random() * (len(_NOISE) - count))
        return _NOISE[start : start + count]

    def _drawn_paces(self) -> np.ndarray:
        usual = self._motion.pace_m_per_s
        return np.where(self._rng.random(PARTICLES) < BRISK_SHARE, max(usual, BRISK_M_PER_S), usual)

    def _move(self, elapsed_s: float, moved_m: complex | None) -> None:
        if moved_m is not None:
            variance_m2 = STEP_NOISE_M2_PER_M * abs(moved_m) + STANDING_NOISE_M2_PER_S * elapsed_s
            self._positions += self._strides * moved_m + math.sqrt(variance_m2) * self._noise()
            return
        changes = self._rng.random(PARTICLES) > math.exp(-elapsed_s / PACE_S)
        self._paces = np.where(changes, self._drawn_paces(), self._paces)
        course_s, before = self._motion.course_s, self._velocities
        kept = math.exp(-elapsed_s / course_s)
        self._velocities = kept * before + self._paces * math.sqrt(1 - kept**2) * self._noise()
        self._positions += (before + self._velocities) * (min(elapsed_s, course_s) / 2)
        self._positions += (
            np.minimum(self._paces * WANDER_S / course_s, MOST_WANDER) * math.sqrt(elapsed_s) * self._noise()
        )

    def _weigh(self, seen: Sighting, elapsed_s: float, moved_m: complex | None) -> None:
        self._last, way_m = seen, elapsed_s * (self._weights @ self._paces) if moved_m is None else abs(moved_m)
        lasting = math.exp(-elapsed_s / BIAS_S - way_m / (BIAS_SPREADS * seen.spread_m))
        weight, learnt = (1.0, BIAS_LEARNT) if moved_m is None else (WEIGHT_BESIDE_STEPS, BIAS_LEARNT_BESIDE_STEPS)
        weight *= 1 - (1 - LEAST_WEIGHT) * math.exp(-elapsed_s / INDEPENDENT_S)
        # Where each particle was when the readings were heard.
        lag_s = self._lag_sign * (self._motion.lag_s + seen.stale_s)
        if moved_m is not None:
            times_s, walked_m = zip(*self._walked, strict=True)
            heard_s = times_s[-1] - lag_s
            then = self._positions - self._strides * (walked_m[-1] - np.interp(heard_s, times_s, walked_m))
        else:
            then = self._positions - self._velocities * lag_s
        self._biases *= lasting
        self._weights *= self._likelihoods(then + self._biases, seen) ** weight
        self._biases += learnt * (seen.position - then - self._biases)
        weakest = self._weights.argpartition(NEWCOMERS)[:NEWCOMERS]
        self._positions[weakest] = seen.position + seen.spread_m * self._noise(NEWCOMERS)
        self._biases[weakest] = 0
        self._paces[weakest] = max(BRISK_M_PER_S, self._motion.pace_m_per_s)
        self._weights[weakest] = LEAPS_PER_S * min(elapsed_s, 10) * 0.5**weight / NEWCOMERS

    def _likelihoods(self, positions: np.ndarray, seen: Sighting) -> np.ndarray:
        """(particles,) about 1 for one that suits the scan."""
        spread_m2, spacing_m = seen.spread_m**2, self._area.places.spacing_m
        place_m2 = PLACE_SPREADS**2 * spread_m2 + (PLACE_SPACINGS * spacing_m) ** 2
        near = np.square(1 / (1 + _squared(positions - seen.places[:, None]) / (3 * place_m2)))
        by_places = seen.chances @ np.square(near) * (spread_m2 / place_m2) + 1e-30
        by_answer = (1 + _squared(positions - seen.position) / (4 * ANSWER_SPREADS**2 * spread_m2)) ** -5
        return by_places**PLACES_SHARE * by_answer ** (1 - PLACES_SHARE)

    def _settle(self, elapsed_s: float) -> Estimate:
        """Weigh the particles by the ground, take their geometric median, and resample if few carry the weight."""
        walkable = self._area.is_walkable(self._last.floor, self._positions)
        weights = self._weights * np.where(walkable, 1, OFF_GROUND ** min(elapsed_s, 2))
        self._weights = weights = weights / weights.sum()
        position, variance_m2 = self._mean()
        for _ in range(2):
            pull = weights / np.sqrt(
                _squared(self._positions - position) + (SMOOTHING_SPREADS * self._last.spread_m) ** 2
            )
            position = pull @ self._positions / pull.sum()
        if weights @ weights > 2 / PARTICLES:
            drawn = weights[:-1].cumsum().searchsorted((np.arange(PARTICLES) + self._rng.random()) / PARTICLES)
            self._positions, self._velocities = self._positions[drawn], self._velocities[drawn]
            self._paces, self._strides = self._paces[drawn], self._strides[drawn]
            self._biases, self._weights = self._biases[drawn], np.full(PARTICLES, 1 / PARTICLES)
        return Estimate(complex(position), float(variance_m2))


def _squared(offsets: np.ndarray) -> np.ndarray:
    return offsets.real**2 + offsets.imag**2


def smoothed(steps: list[Step], forwards: Iterable[Estimate], motion: Motion, area: Area) -> list[Estimate]:
    """The estimates of one filter's steps, each joined with what a filter that runs back from the end expects."""
    positions, variances_m2 = (np.array(each) for each in zip(*forwards, strict=True))
    last = max(number for number, step in enumerate(steps) if step.sighting)
    particles = ParticleFilter(cast(Sighting, steps[last].sighting), motion, area, backwards=True)
    for number in reversed(range(last)):
        elapsed_s, moved_m, _ = steps[number + 1]
        particles.advance(Step(elapsed_s, None if moved_m is None else -moved_m, steps[number].sighting))
        share = variances_m2[number] / (variances_m2[number] + particles.expected.variance_m2 + 1e-9)
        positions[number] += share * (particles.expected.position - positions[number])
        variances_m2[number] *= 1 - share
    if all(step.moved_m is None for step in steps):
        times_s = np.cumsum([0, *(step.elapsed_s for step in steps[1:])])
        positions = np.interp(times_s + LAG_LEFT * motion.lag_s, times_s, positions)
    return list(map(Estimate, positions, variances_m2))
