"""Whether a survey has lost so much with some APs that readings taken from unlabelled scans would pay.

Such readings are only as right as the placing of those scans, and a hotspot that stays put passes for a router.
So they are used only to make up for a loss that the survey's own labelled scans show.
"""

import numpy as np

from cwtloc.locating.upkeep.matching import Matches, squared_distances, strengths
from cwtloc.locating.upkeep.moved import TWINS
from cwtloc.survey.places import Places
from cwtloc.survey.survey import Survey

MOST_SCANS, MOST_TESTED = 4000, 500  # which keeps their table of distances to two million numbers
CLEAR_LOSS = 2.0  # standard errors
NOTABLE_LOSS = 0.1  # of the error with all the APs


class LossCheck:
    """Places some of a survey's scans by their nearest neighbours among the others."""

    def __init__(self, survey: Survey, places: Places, place_of_scan: np.ndarray) -> None:
        self._rows = np.arange(0, len(survey), 1 + len(survey) // MOST_SCANS)
        self._places, self._place_of = places, place_of_scan[self._rows]
        self._usual = self._errors(survey, np.ones(survey.heard.width, bool))

    def is_worse(self, survey: Survey, used: np.ndarray) -> bool:
        """Whether the same scans, as they are now and on the APs of a mask, are placed clearly worse."""
        losses = self._errors(survey, used) - self._usual
        least = max(CLEAR_LOSS * losses.std() / np.sqrt(len(losses)), NOTABLE_LOSS * self._usual.mean())
        return bool(losses.mean() > least)

    def _errors(self, survey: Survey, used: np.ndarray) -> np.ndarray:
        """(tested,) the mean distance to the neighbours in spacings, or else the share with another label."""
        references, places = strengths(survey.heard.take(self._rows)), self._places
        tested = np.arange(0, len(self._rows), 1 + len(self._rows) // MOST_TESTED)
        squares = squared_distances(references[tested], references, used)
        squares[np.abs(tested[:, None] - np.arange(len(self._rows))) <= TWINS] = np.inf
        own, found = self._place_of[tested, None], self._place_of[Matches.of(squares, references).neighbours]
        spacings = np.linalg.norm(places.positions_m[own] - places.positions_m[found], axis=2) / places.spacing_m
        return np.where(np.isnan(spacings), places.labels[own] != places.labels[found], spacings).mean(axis=1)
