"""From a belief to one set of probabilities over places, and the room, floor, position and radius that it gives."""

import math

import numpy as np

from cwtloc.locating.tracking.area import Area
from cwtloc.locating.tracking.track import Belief
from cwtloc.runtime import Arrays

# The radius comes from the filter's own variance, and from the part of the scans' error that never averages out.
VARIANCE_SCALE, LASTING_SHARE = 0.8, 0.76
FALLING_RADII = 0.47  # over which a place's share of its room's probability falls
STEPS_LEAVE = 0.05  # with steps, a room that they do not lead to keeps this share of its probability
INSIDE = 0.9  # of the way to a room's edge


class TrackDecoder:
    """Decides the floor, then the label on it, then a position in that label's part of the plan."""

    def __init__(self, area: Area) -> None:
        self.area, self.places = area, (places := area.places)
        self._positions, self._labels = area.centres, places.labels
        self._label_floors = places.floors[np.unique(places.labels, return_index=True)[1]]
        self._nowhere = np.where(places.located, 0, np.inf)

    def __call__(self, belief: Belief) -> Arrays:
        """One scan's row of each of the model file's outputs."""
        labels, estimate = belief.labels, belief.estimate
        within, position, radius_m = np.ones(len(self._labels)), 0j, belief.radius_m
        if estimate is not None:
            position = estimate.position
            radius_m = math.hypot(VARIANCE_SCALE * math.sqrt(estimate.variance_m2), LASTING_SHARE * radius_m)
            if belief.starts and (own := belief.step.sighting):  # nothing but its own scan is known yet
                position, radius_m = own.position, belief.radius_m
            squares = np.abs(self._positions - position) ** 2 + self._nowhere
            within = (1 + squares / (FALLING_RADII * radius_m + self.places.spacing_m / 2) ** 2) ** -4 + 1e-30
            if belief.step.moved_m is not None:
                labels = self._led_by_steps(labels, within)
        floors = np.bincount(self._label_floors, labels)
        label = belief.streak if belief.streak is not None else self._likeliest(labels, floors)
        place = int(np.where(self._labels == label, within, -1).argmax())
        if estimate is None:
            position = self._positions[place]
        elif self.places.located[place]:
            inside = self.area.nearest(self._inside(position, place), place)
            position, radius_m = inside, math.hypot(radius_m, abs(inside - position))
        probabilities = within * (labels / np.bincount(self._labels, within))[self._labels]
        return {
            "ok": np.array(belief.is_known),
            "place": np.array(place),
            "position": np.array([position.real, position.imag]),
            "confidence": labels[label],
            "radius_m": np.array(math.hypot(radius_m, belief.unseen_m)),
            "probabilities": probabilities / max(probabilities.sum(), 1e-30),
            "label_probabilities": labels,
            "level_probabilities": floors / max(floors.sum(), 1e-30),
        }

    def _likeliest(self, labels: np.ndarray, floors: np.ndarray) -> int:
        return int(np.where(self._label_floors == floors.argmax(), labels, -1).argmax())

    def _led_by_steps(self, labels: np.ndarray, within: np.ndarray) -> np.ndarray:
        """Steps tell a floor's rooms apart, but not the floors."""
        nearest = np.zeros(len(labels))
        np.maximum.at(nearest, self._labels, within)
        led, floors = labels * (nearest / nearest.max() + STEPS_LEAVE), self._label_floors
        return led * (np.bincount(floors, labels) / (np.bincount(floors, led) + 1e-30))[floors]

    def _inside(self, position: complex, place: int) -> complex:
        """The position, drawn toward the place until no other label's place is nearer."""
        places, centre = self.places, self._positions[place]
        rivals = places.located & (places.floors == places.floors[place]) & (self._labels != self._labels[place])
        away = self._positions[rivals] - centre
        # Where the way from the place to the position crosses the line halfway to each rival.
        crossing = (2 * (away.conj() * (position - centre)).real / (np.abs(away) ** 2 + 1e-12)).max(initial=0)
        return position if crossing <= 1 else centre + INSIDE * (position - centre) / crossing
