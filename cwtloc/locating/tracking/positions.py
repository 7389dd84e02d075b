"""Where a device is: two Kalman filters that share the work, and their smoother.

Positions are complex numbers, x + i·y in metres, so that one real covariance serves both axes. The state is the
position, the velocity, and the bias of the WiFi answers in units of their spread. A filter without that bias
would take the same error, scan after scan, for agreement.
"""

import math
from typing import NamedTuple

import numpy as np

# Chosen on held-out training walks of the mall, WiFine and the robot.
HURRY_M_PER_S = 3.0  # the second filter's pace: running, a lift, or an answer that has leapt
SWITCH_S = 300.0  # how seldom the other filter becomes the right one
COURSE_S = 30.0  # how long a walker keeps a course
NOISE_SHARE, BIAS_SHARE = 0.9, 0.2  # of an answer's spread
STEPPED_BIAS_SHARE = 0.65  # only steps can tell a lasting error from a move
FIRST_HURRY = 0.03  # the second filter's share at the start
BIAS_SPREADS, BIAS_S = 1.5, 300.0  # the bias fades over this much walking, or this long
STEP_NOISE = 0.04  # m² for each metre walked
STANDING_NOISE = 0.005  # m² a second
STEPS_FAIL_S = 10_000.0
TAIL, WILD = 4.0, 6.0  # Student's degrees of freedom, and the squared surprise beyond which an answer counts less
UNKNOWN_M2 = 1e4
_SQUARE = np.array([[0, 1, 2], [1, 3, 4], [2, 4, 5]])


class State(NamedTuple):
    """The means of the position, the velocity and the bias, and then their covariances.

    They are plain numbers, since arrays this small would make a live update slower.
    """

    position: complex
    velocity: complex
    bias: complex
    pp: float
    pv: float
    pb: float
    vv: float
    vb: float
    bb: float

    def blended(self, other: "State", share: float) -> "State":
        """With a share of the other."""
        return State._make([own + share * (theirs - own) for own, theirs in zip(self, other, strict=True)])

    def mixed(self, other: "State", share: float) -> "State":
        """The mixture of the two, whose covariance includes the gap between their means."""
        p, v, b = self.position - other.position, self.velocity - other.velocity, self.bias - other.bias
        gaps = [(one * two.conjugate()).real for one, two in ((p, p), (p, v), (p, b), (v, v), (v, b), (b, b))]
        both, weight = self.blended(other, share), share * (1 - share)
        return State._make([*both[:3], *(own + weight * gap for own, gap in zip(both[3:], gaps, strict=True))])

    def arrays(self) -> tuple[np.ndarray, np.ndarray]:
        """The (3,) mean and the (3, 3) covariance."""
        return np.array(self[:3]), np.array(self[3:])[_SQUARE]


class Move(NamedTuple):
    """The position gains `travel_s` times the velocity, and `push`. The velocity and the bias keep a share."""

    travel_s: float = 0.0
    push: complex = 0j
    kept: float = 1.0
    lasting: float = 1.0

    def of(self, state: State, noise: State) -> State:
        (travel_s, push, kept, lasting), (p, v, b, pp, pv, pb, vv, vb, bb) = self, state
        return State(
            p + travel_s * v + push,
            kept * v,
            lasting * b,
            pp + travel_s * (2 * pv + travel_s * vv) + noise.pp,
            kept * (pv + travel_s * vv) + noise.pv,
            lasting * (pb + travel_s * vb),
            kept**2 * vv + noise.vv,
            kept * lasting * vb,
            lasting**2 * bb + noise.bb,
        )


class Stage(NamedTuple):
    """The state after one scan, and how it came from the one before."""

    state: State
    move: Move
    noise: State


def _noise(pp: float = 0, pv: float = 0, vv: float = 0, bb: float = 0) -> State:
    return State(0, 0, 0, pp, pv, 0, vv, 0, bb)


class PositionFilter:
    """An interacting multiple-model filter. `states` has the calm one and the hurried one, whose share is `hurry`."""

    def __init__(self, position: complex, spread_m: float, pace_m_per_s: float) -> None:
        self.pace, self.hurry, self._bias_share = pace_m_per_s, FIRST_HURRY, STEPPED_BIAS_SHARE
        self.states = [State(position, 0j, 0j, UNKNOWN_M2, 0, 0, pace**2, 0, 1) for pace in (self.pace, HURRY_M_PER_S)]
        self._move, self._noises = Move(), [_noise(), _noise()]
        self.correct(position, spread_m, 0)

    def predict(self, elapsed_s: float, moved_m: complex | None, spread_m: float) -> None:
        self._mix(1 - math.exp(-elapsed_s / (SWITCH_S if moved_m is None else STEPS_FAIL_S)))
        paces2, distance_m = (
            (self.pace**2, HURRY_M_PER_S**2),
            elapsed_s * self.pace if moved_m is None else abs(moved_m),
        )
        self._bias_share = BIAS_SHARE if moved_m is None else STEPPED_BIAS_SHARE
        lasting = math.exp(-distance_m / (BIAS_SPREADS * spread_m) - elapsed_s / BIAS_S)
        if moved_m is None:  # the velocity drifts about zero
            kept = math.exp(-elapsed_s / COURSE_S)
            self._move = Move(COURSE_S * (1 - kept), 0j, kept, lasting)
            own, shared = COURSE_S * (2 * elapsed_s - COURSE_S * (1 - kept) * (3 - kept)), COURSE_S * (1 - kept) ** 2
            self._noises = [_noise(each * own, each * shared, each * (1 - kept**2), 1 - lasting**2) for each in paces2]
        else:
            self._move, own = Move(0, moved_m, 0, lasting), STEP_NOISE * distance_m + STANDING_NOISE * elapsed_s
            self._noises = [
                _noise(own + hurried * each * elapsed_s**2, 0, each, 1 - lasting**2)
                for hurried, each in enumerate(paces2)
            ]
        self.states = list(map(self._move.of, self.states, self._noises))

    def _mix(self, switch: float) -> None:
        """Each filter starts from both, by how likely it is to have taken over."""
        (calm, hurried), leaves = self.states, switch / 2
        slowed, sped = self.hurry * leaves + 1e-12, (1 - self.hurry) * leaves + 1e-12
        stays_calm, stays_hurried = (1 - self.hurry) * (1 - leaves) + 1e-12, self.hurry * (1 - leaves) + 1e-12
        self.states = [
            calm.mixed(hurried, slowed / (stays_calm + slowed)),
            hurried.mixed(calm, sped / (stays_hurried + sped)),
        ]
        self.hurry = (stays_hurried + sped) / (1 + 4e-12)

    def correct(self, position: complex, spread_m: float, lag_s: float) -> None:
        """Take in an answer that describes where the device was `lag_s` ago."""
        bias_m, states, weights = self._bias_share * spread_m, [], []
        for (p, v, b, pp, pv, pb, vv, vb, bb), share in zip(self.states, (1 - self.hurry, self.hurry), strict=True):
            # Each part's covariance with the answer.
            cp, cv, cb = pp - lag_s * pv + bias_m * pb, pv - lag_s * vv + bias_m * vb, pb - lag_s * vb + bias_m * bb
            variance = cp - lag_s * cv + bias_m * cb + (NOISE_SHARE * spread_m) ** 2
            surprise = position - (p - lag_s * v + bias_m * b)
            square = abs(surprise) ** 2 / variance
            weights.append(share / variance * (1 + square / TAIL) ** (-1 - TAIL) + 1e-300)
            gp, gv, gb = (each / (variance * max(1, square / WILD)) for each in (cp, cv, cb))
            means = p + gp * surprise, v + gv * surprise, b + gb * surprise
            states.append(
                State(*means, pp - gp * cp, pv - gp * cv, pb - gp * cb, vv - gv * cv, vb - gv * cb, bb - gb * cb)
            )
        self.states, self.hurry = states, weights[1] / sum(weights)

    def stage(self) -> Stage:
        (calm, hurried), (calm_noise, hurried_noise) = self.states, self._noises
        return Stage(calm.blended(hurried, self.hurry), self._move, calm_noise.blended(hurried_noise, self.hurry))


def smoothed(stages: list[Stage]) -> list[Stage]:
    """The stages of one filter, with what the later ones know (Rauch, Tung and Striebel)."""
    result = stages[-1:]
    for stage in reversed(stages[:-1]):
        (later, move, noise), (mean, covariance) = result[-1], stage.state.arrays()
        (expected, doubt), (later_mean, later_covariance) = move.of(stage.state, noise).arrays(), later.arrays()
        transition = np.array([[1, move.travel_s, 0], [0, move.kept, 0], [0, 0, move.lasting]])
        gain = np.linalg.solve(doubt + 1e-9 * np.eye(3), transition @ covariance).T
        mean, covariance = (
            mean + gain @ (later_mean - expected),
            covariance + gain @ (later_covariance - doubt) @ gain.T,
        )
        result.append(stage._replace(state=State._make([*mean, *covariance[np.triu_indices(3)]])))
    return result[::-1]
