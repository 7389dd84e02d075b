"""The recent scans that can be trusted, beside the survey's own."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from cwtloc.locating.upkeep.matching import Matches, squared_distances, strengths
from cwtloc.survey.survey import Survey

MOST_SCANS, FEWEST_SCANS, MOST_A_PLACE = 3000, 20, 30
FEWEST_KNOWN = 3
CHANGED_TIMES = 4  # an AP heard this much more or less often than expected places no scan
FOREIGN = 0.8  # a scan this far from its neighbours, as a share of their own strength, was taken elsewhere
RELIABLE_DB = 15  # above the floor: such an AP is missed only by chance
RARE_SHARE = 0.03  # of the readings expected, an AP that is heard less is silent
DEAF_SHARE = 0.25  # of the expected readings, lost with no new APs in their place


class Batch:
    """Different scans from the site, by devices that hear what the survey's did, at the survey's gain.

    Args:
        access_points: The survey's and the scans' own.
        references, place_of: (references, access_points) strengths of some surveyed scans, and their places.

    Attributes:
        heard: The readings of the scans that are kept.
        placed: How many were from the site.
    """

    def __init__(
        self,
        scans: Survey,
        access_points: tuple[str, ...],
        references: csr_array,
        place_of: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        self.references, self.place_of, self.placed, self.remarks = references, place_of, 0, list[str]()
        self.surveyed, heard = references.sum(axis=0) > 0, scans.heard_of(access_points)
        known = np.bincount(heard.scans(), self.surveyed[heard.columns], len(heard))
        usable = (known >= min(FEWEST_KNOWN, self.surveyed.sum())) & ~pd.Series(scans.scan_identities()).duplicated()
        rows = np.sort(rng.permutation(np.flatnonzero(usable))[:MOST_SCANS])
        devices = scans.labels["device"].fillna("").to_numpy() if scans.has("device") else np.full(len(scans), "")
        self.heard, self._devices, self._rng = replace(heard.take(rows), ages_s=None), devices[rows], rng
        for step in (self._keep_those_on_site, self._match_gains, self._keep_full_hearing):
            if len(self.heard):
                step()

    def counts(self) -> np.ndarray:
        """(access_points,) how many scans heard each."""
        return np.bincount(self.heard.columns, minlength=self.heard.width)

    def matches(self, used: np.ndarray) -> Matches:
        return Matches.of(squared_distances(strengths(self.heard), self.references, used), self.references)

    def shared(self) -> np.ndarray:
        """(access_points,) true for those that these scans hear about as often as the survey would."""
        counts = self.counts()
        expected = self.matches(both := self.surveyed & (counts > 0)).shares.sum(axis=0)
        return both & (np.maximum(counts, expected) <= CHANGED_TIMES * np.minimum(counts, expected))

    def _keep(self, scans: np.ndarray) -> None:
        self.heard, self._devices = self.heard.take(scans), self._devices[scans]

    def _keep_those_on_site(self) -> None:
        matches = self.matches(used := self.shared())
        theirs = (self.references[:, used] ** 2).sum(axis=1)[matches.neighbours].mean(axis=1)
        places = pd.Series(self.place_of[matches.neighbours[:, 0]])[matches.misfits < FOREIGN**2 * theirs]
        self.placed = len(places)
        # A desk must not outvote the rest of the site.
        self._keep(np.sort(places.sample(frac=1, random_state=self._rng).groupby(places).head(MOST_A_PLACE).index))

    def _match_gains(self) -> None:
        """Phones differ by a few dB, which must not pass for a change."""
        scans, _, heard, expected = self.matches(self.shared()).residuals(strengths(self.heard))
        devices = self._devices[scans]
        gains_db = pd.Series(heard - expected)[expected > 0].groupby(devices[expected > 0]).median().round()
        self.heard = replace(self.heard, dbm=self.heard.dbm - gains_db.reindex(devices).fillna(0).to_numpy())

    def _keep_full_hearing(self) -> None:
        """A device that hears only one band cannot tell what has gone."""
        matches, recent = self.matches(self.shared()), strengths(self.heard)
        reliable, kept = matches.shares * (matches.expected >= RELIABLE_DB), np.ones(len(self.heard), bool)
        for device in np.unique(self._devices):
            own = np.flatnonzero(self._devices == device)
            expected, heard = reliable[own].sum(axis=0), (recent[own] >= RELIABLE_DB).sum(axis=0)
            lost = expected[recent[own].sign().sum(axis=0) <= RARE_SHARE * expected].sum()
            if len(own) >= FEWEST_KNOWN and lost - heard[~self.surveyed].sum() > DEAF_SHARE * expected.sum():
                kept[own] = False
                self.remarks.append(
                    f"Left out the scans of {device or 'a device'}, which never hears {lost / expected.sum():.0%} of "
                    "what the survey did, like a 2.4 GHz board. If those access points have gone, survey again."
                )
        self._keep(kept)
