"""A steady answer for one device, from its successive scans."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cwtloc.inference.locator import Fix, Locator
from cwtloc.survey.survey import Survey

SCANS_TO_FOLLOW = 3  # this many agreeing scans in a row always win
USUAL_INTERVAL_S = 5.0  # between scans that have no times


@dataclass(frozen=True)
class Smoothing:
    """Chosen on WiFine's validation walks by experiments/tracking.py.

    Attributes:
        label_weight: The newest scan's share in the running average of probabilities.
        reach_m_per_s: How fast the last position goes stale. It is well above a walking pace because
            scans already lag behind the walker, and averaging adds to the lag.
        forget_after_s: After a gap this long, the past is forgotten.
    """

    label_weight: float = 0.4
    reach_m_per_s: float = 5.0
    forget_after_s: float = 120.0


class _Sticky:
    """A running average of probabilities, and the choice that follows from it.

    It averages rather than multiplies, as a Bayes filter would, because successive scans err alike:
    multiplying counts one error many times over.
    """

    def __init__(self, probabilities: np.ndarray, choice: int, smoothing: Smoothing) -> None:
        self.average, self.choice, self.smoothing = probabilities.astype(float), choice, smoothing
        self._latest, self._streak = choice, 1

    def update(self, probabilities: np.ndarray, latest: int) -> None:
        self.average += self.smoothing.label_weight * (probabilities - self.average)
        self._latest, self._streak = latest, self._streak + 1 if latest == self._latest else 1
        self.choice = latest if self._streak >= SCANS_TO_FOLLOW else int(self.average.argmax())


class Tracker:
    """Smooths one device's fixes. `cwtloc predict --track` and the server both use it."""

    def __init__(self, locator: Locator, smoothing: Smoothing | None = None) -> None:
        self.locator, self.smoothing = locator, smoothing or Smoothing()
        places = locator.places
        first = np.unique(places.labels, return_index=True)[1]
        self._label_floors, self._label_has_position = places.floors[first], places.has_position[first]
        self._answer: Fix | None = None
        self._time = self._answered = -np.inf
        self._readings: object = None

    def update(self, fix: Fix, time_s: float, readings: object) -> Fix:
        """The steady answer after a scan.

        Args:
            readings: Anything that is equal for two identical scans. Phones repeat a cached scan
                when they are throttled, and a repeat is no new evidence.
        """
        if fix.label_probabilities is None or fix.floor_probabilities is None:
            return fix  # an unknown scan says nothing about the past, and the past cannot vouch for it
        if abs(time_s - self._time) > self.smoothing.forget_after_s:
            self._answer = None
        repeated = readings == self._readings
        self._time, self._readings = time_s, readings
        elapsed_s = abs(time_s - self._answered) or USUAL_INTERVAL_S
        self._answered = self._answered if repeated and self._answer else time_s
        floor = int(fix.floor_probabilities.argmax())
        label = int((fix.label_probabilities * (self._label_floors == floor)).argmax())
        if self._answer is None:
            self._floor = _Sticky(fix.floor_probabilities, floor, self.smoothing)
            self._label = _Sticky(fix.label_probabilities, label, self.smoothing)
            self._answer = fix
        elif not repeated:
            self._floor.update(fix.floor_probabilities, floor)
            self._label.update(fix.label_probabilities, label)
            self._answer = self._steady(fix, self._answer, elapsed_s)
        return self._answer

    def _steady(self, fix: Fix, previous: Fix, elapsed_s: float) -> Fix:
        on_floor = self._label_floors == self._floor.choice
        if not on_floor[self._label.choice]:
            self._label.choice = int((self._label.average * on_floor).argmax())
        label = self._label.choice
        answer = replace(
            fix,
            **self.locator.label_names(label),
            confidence=float(self._label.average[label]),
            label_probabilities=self._label.average.copy(),
            floor_probabilities=self._floor.average.copy(),
        )
        if not self._label_has_position[label]:
            return replace(answer, x=None, y=None, radius_m=None)
        if previous.x is None or previous.y is None or answer.building != previous.building:
            return answer
        if fix.x is None or fix.y is None or fix.building != answer.building:
            return replace(answer, x=previous.x, y=previous.y, radius_m=previous.radius_m)
        # Each position counts by its certainty, so a doubtful scan moves the dot the least.
        doubt = (previous.radius_m or 0) ** 2 + (self.smoothing.reach_m_per_s * elapsed_s) ** 2
        weight = doubt / (doubt + (fix.radius_m or 0) ** 2)
        return replace(
            answer, x=previous.x + weight * (fix.x - previous.x), y=previous.y + weight * (fix.y - previous.y)
        )


def track_survey(locator: Locator, survey: Survey, smoothing: Smoothing | None = None) -> pd.DataFrame:
    """A row of steady answers per scan, in the survey's order. Each visit is followed through time."""
    order, visits = survey.time_order(), survey.visits()
    order = order[np.argsort(visits[order], kind="stable")]
    ordered = survey.take(order)
    times = ordered.labels.reindex(columns=["time"])["time"].ffill().fillna(0)
    columns = [*locator.places.fields, "confidence", "radius_m", "status"]
    rows, current = [], None
    for fix, visit, time_s, rssi in zip(locator.fixes(ordered), visits[order], times, ordered.rssi, strict=True):
        if visit != current:
            tracker, current = Tracker(locator, smoothing), visit
        answer = tracker.update(fix, time_s, rssi.tobytes())
        rows.append([getattr(answer, name) for name in columns])
    numbers = {name: float for name in ("x", "y", "radius_m") if name in columns}
    return pd.DataFrame(rows, columns=columns, index=order).astype(numbers).sort_index()
