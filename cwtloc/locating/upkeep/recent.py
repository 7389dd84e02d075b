"""Updating a survey from scans without labels. Its places never move, so errors cannot feed on themselves."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from cwtloc.locating.upkeep.batch import FEWEST_KNOWN, FEWEST_SCANS, RARE_SHARE, RELIABLE_DB, Batch
from cwtloc.locating.upkeep.changes import Changes
from cwtloc.locating.upkeep.imputation import Neighbours, Profiles, with_imputed_readings
from cwtloc.locating.upkeep.loss import LossCheck
from cwtloc.locating.upkeep.matching import Matches, squared_distances, strengths
from cwtloc.locating.upkeep.moved import FEWEST_PLACES, moved_boxes
from cwtloc.locating.upkeep.replacements import copied_readings, find_replacements
from cwtloc.survey.anchors import make_places
from cwtloc.survey.places import Places
from cwtloc.survey.survey import Survey
from cwtloc.text import listed

MOST_REFERENCES = 4000
EXPECTED_READINGS = 10  # for its silence to show that an AP has gone
EXPECTED_TO_REPLACE = 3  # fewer will do, if a new AP sounds just like it
NEW_READINGS, NEW_TIMES = 8, 10
SEEN_SHARE = 0.6  # of an AP's area. Two that sound alike at one desk may differ elsewhere
FEWEST_TO_TELL = 8
ROUNDS = 2


def keep_up(survey: Survey, task: str, batches: Sequence[Survey], seed: int = 0) -> tuple[Survey, list[Changes]]:
    """A copy of a labelled survey as it would sound after each batch of scans, the oldest first; and what changed."""
    rng, found = np.random.default_rng(seed), []
    places, place_of_scan = make_places(survey, task, None)
    loss = LossCheck(survey, places, place_of_scan)
    for scans in batches:
        survey = _over(survey, [*survey.access_points, *scans.heard_access_points()])
        upkeep = _Upkeep(survey, places, place_of_scan, scans, rng)
        survey = upkeep.run(loss)
        survey = _over(survey, survey.heard_access_points())
        found.append(upkeep.changes)
    return survey, found


def _over(survey: Survey, access_points: Iterable[str]) -> Survey:
    names = tuple(dict.fromkeys(access_points))
    return replace(survey, heard=survey.heard_of(names), access_points=names)


class _Upkeep:
    """One batch. Masks are (access_points,), over the survey's APs and the batch's."""

    def __init__(
        self, survey: Survey, places: Places, place_of_scan: np.ndarray, scans: Survey, rng: np.random.Generator
    ) -> None:
        self.survey, self.places, self.place_of_scan, self.rng = survey, places, place_of_scan, rng
        self.rows = np.sort(rng.permutation(len(survey))[:MOST_REFERENCES])
        self.references, self.place_of = strengths(survey.heard.take(self.rows)), self.place_of_scan[self.rows]
        self.batch = Batch(scans, survey.access_points, self.references, self.place_of, rng)
        self.recent = strengths(self.batch.heard)
        self.changes = Changes(scans.name, len(scans), self.batch.placed, remarks=self.batch.remarks)

    def run(self, loss: LossCheck) -> Survey:
        if len(self.batch.heard) < FEWEST_SCANS:
            self.changes.remarks.append(
                f"Nothing is changed: it takes {FEWEST_SCANS} different scans that can be used, each with "
                f"{FEWEST_KNOWN} of the survey's access points. If most of those were replaced, survey again."
            )
            return self.survey
        gone, silent, new = self._by_how_often_heard()
        steady = self.batch.surveyed & (self.batch.counts() > 0) & ~gone & ~new
        boxes = moved_boxes(self.recent, self.references, self.place_of, steady)
        moved = self._mask(column for box in boxes for column in box)
        steady &= ~moved
        neighbours = self._neighbours(self.survey, steady)
        profiles = Profiles.of(neighbours, self.recent, np.flatnonzero(new | moved))
        hotspots, unseen = self._mask(profiles.hotspots()), self._mask(profiles.unseen())

        is_seen = neighbours.covered[self.place_of] @ self.references >= SEEN_SHARE * self.references.sum(axis=0)
        replacements = find_replacements(self.recent, self.batch.matches(steady), new & ~hotspots, silent, steady)
        replacements = [each for each in replacements if is_seen[each.old]]
        is_replacement, gone = (
            self._mask(each.new for each in replacements),
            gone | (silent & self._mask(each.old for each in replacements)),
        )
        survey = with_imputed_readings(
            self.survey, ~(is_replacement | gone), copied_readings(self.survey.heard, replacements), False
        )

        new &= ~is_replacement
        needs_new = new.any() and loss.is_worse(survey, ~new)
        needs_moved = moved.any() and loss.is_worse(survey, ~new & ~moved)
        others = (new & needs_new) | (moved & needs_moved)
        imputed, waiting = others & ~hotspots & ~unseen, others & unseen
        changes = self.changes
        changes.gone, changes.learnt = self._names(gone), self._names(is_replacement | (imputed & new))
        changes.hotspots, changes.waiting = self._names(others & hotspots & ~unseen), self._names(waiting & new)
        changes.unneeded = self._names(new & ~others)
        changes.moved = [self._move_in_words(box, profiles, imputed[box].any(), waiting[box].any()) for box in boxes]
        changes.to_survey = self.places.in_words(np.flatnonzero(~neighbours.covered)) if waiting.any() else []
        if steady.sum() < FEWEST_TO_TELL or neighbours.covered.sum() < FEWEST_PLACES:
            changes.remarks.append("With so few access points or places, a router that has moved may go unnoticed.")
        return self._with_imputed(survey, neighbours, steady | is_replacement, imputed, ~moved)

    def _by_how_often_heard(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Masks of the APs that have gone; that are silent, perhaps for being weak; and that are new."""
        matches, counts = self.batch.matches(self.batch.shared()), self.batch.counts()
        expected = matches.shares.sum(axis=0)
        # Only where scans were taken, and with a few from each place at most.
        _, place, sizes = np.unique(self.place_of[matches.neighbours[:, 0]], return_inverse=True, return_counts=True)
        surely = np.minimum(1, EXPECTED_READINGS / sizes[place]) @ (matches.shares * (matches.expected >= RELIABLE_DB))
        gone = (surely >= EXPECTED_READINGS) & (counts <= RARE_SHARE * surely)
        silent = gone | ((expected >= EXPECTED_TO_REPLACE) & (counts <= RARE_SHARE * expected))
        anywhere = np.bincount(self.survey.heard.columns, minlength=len(counts)) * len(place) / len(self.survey)
        return gone, silent, (counts >= NEW_READINGS) & (counts > NEW_TIMES * np.maximum(expected, anywhere))

    def _neighbours(self, survey: Survey, used: np.ndarray) -> Neighbours:
        own = strengths(survey.heard)
        matches = Matches.of(squared_distances(self.recent, own[self.rows], used), own[self.rows])
        means = survey.heard.totals(self.place_of_scan, own.data) / np.bincount(self.place_of_scan)[:, None]
        return Neighbours.of(self.places, csr_array(means), self.recent, self.place_of[matches.neighbours], used)

    def _with_imputed(
        self, survey: Survey, neighbours: Neighbours, used: np.ndarray, imputed: np.ndarray, kept: np.ndarray
    ) -> Survey:
        """With readings of the `imputed` APs from recent scans. Once imputed, they help to place those scans better."""
        heard = self.batch.heard.keep(imputed[self.batch.heard.columns])
        for rounds_left in reversed(range(ROUNDS if imputed.any() else 1)):
            result = with_imputed_readings(
                survey, kept & ~imputed, heard.take(neighbours.drawn(self.place_of_scan, self.rng)), True
            )
            neighbours = self._neighbours(result, used | imputed) if rounds_left else neighbours
        return result

    def _move_in_words(self, box: np.ndarray, profiles: Profiles, is_learnt: bool, waits: bool) -> str:
        before = pd.Series(self.references[:, box].sum(axis=1)).groupby(self.place_of).mean().idxmax()
        was, now = (
            self.places.in_words([place])[0] for place in (before, profiles.strengths[box].sum(axis=1).argmax())
        )
        names = listed(self._names(self._mask(box)), 4)
        left_out = "left out until scans come from all around" if waits else "left out"
        outcome = f"now learnt as strongest in {now}" if is_learnt else left_out
        return f"{names}, which was strongest in {was} and is {outcome}"

    def _mask(self, columns: Iterable[int]) -> np.ndarray:
        return np.isin(np.arange(self.survey.heard.width), list(columns))

    def _names(self, mask: np.ndarray) -> list[str]:
        return [self.survey.access_points[column] for column in np.flatnonzero(mask)]
