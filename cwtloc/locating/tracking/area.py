"""Where on a site a device can be: on the walkable part where that is known, and else near the surveyed places."""

from collections.abc import Iterable

import numpy as np

from cwtloc.survey.places import FLOOR_NAMES, Places
from cwtloc.survey.walkable import Walkable

MARGIN_SPACINGS, LEAST_MARGIN_M = 1.0, 1.5  # surveyors keep about a step from the walls
# Where to look for walkable ground, the nearest first: rings a quarter of a metre apart, as far as a shop is deep.
_AROUND_M = np.outer(np.arange(1, 41) / 4, np.exp(2j * np.pi * np.arange(24) / 24)).ravel()


class Area:
    """Positions are complex numbers, x + i·y in metres. `centres` has the places'."""

    def __init__(self, places: Places, walkable: Iterable[Walkable] = ()) -> None:
        self.places, self.centres = places, np.nan_to_num(places.positions_m) @ [1, 1j]
        self._margin_m = max(LEAST_MARGIN_M, MARGIN_SPACINGS * places.spacing_m)
        self._walkable: dict[int, Walkable] = {}
        for own in walkable:
            is_on = np.ones(len(places), bool)
            for name in filter(lambda name: getattr(own, name) is not None, FLOOR_NAMES):
                is_on &= (places.table[name] == getattr(own, name)).to_numpy()
            self._walkable |= dict.fromkeys(places.floors[is_on].tolist(), own)

    def is_walkable(self, floor: int, positions: np.ndarray) -> np.ndarray | bool:
        if floor not in self._walkable:
            return True
        metres = np.column_stack([positions.real, positions.imag])
        return self._walkable[floor].holds(self.places.frame.from_metres(metres))

    def nearest(self, position: complex, place: int) -> complex:
        """The position, moved onto walkable ground if that is known, and else to within the margin of its place."""
        floor, away = self.places.floors[place], position - self.centres[place]
        if floor not in self._walkable:
            return position - away * max(0, 1 - self._margin_m / (abs(away) + 1e-9))
        if np.all(self.is_walkable(floor, np.array([position]))):
            return position
        found = position + _AROUND_M[self.is_walkable(floor, position + _AROUND_M)]
        return found[0] if len(found) else self.centres[place]
