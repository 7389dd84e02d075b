"""Choosing what answers for a device: the survey, a map simulated from the receivers' positions, or the nearest one."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from cwtloc.locating.inference.locator import Locator
from cwtloc.server.live.answers import MOST_GUESSES, Answer
from cwtloc.server.storage.receivers import Placement

SURVEY, POSITIONS, NEAREST = "survey", "positions", "nearest"
UNHEARD_DBM = -100.0
NOISE_DB = 5.0  # of a Bluetooth reading
SMOOTHING_S, MARGIN_DB = 3.0, 2.0  # before another receiver counts as the nearest
# On the training scans of two real sites, a gain of 10 dB doubled the error of one. Correcting the first 1.5 dB of
# what seems to be a gain did more harm than good, since a single spot is as far out.
LEAST_GAIN_DB, GAIN_SCANS = 1.5, 600


@dataclass(frozen=True, eq=False)
class RadioMap:
    """A model of what the receivers hear.

    Attributes:
        method: `SURVEY` or `POSITIONS`.
        covers: It answers while one of these receivers is the nearest, and leads the next by at most so many dB.
        fingerprints: (spots, receivers) mean dBm, for the receivers in `columns`.
        coverage: The errors to expect, as the page draws them.
    """

    method: str
    digest: str
    locator: Locator
    covers: dict[str, float]
    columns: dict[str, int]
    fingerprints: np.ndarray
    coverage: list[dict]

    def gain_db(self, readings: Mapping[str, float]) -> float:
        """How much louder a scan is than the fingerprints that have its shape."""
        differences = (
            np.fromiter(readings.values(), float) - self.fingerprints[:, [self.columns[each] for each in readings]]
        )
        gains = differences.mean(axis=1)
        misfits = np.square(differences - gains[:, None]).sum(axis=1)
        weights = np.exp((misfits.min() - misfits) / (2 * NOISE_DB**2))
        return float(weights @ gains / weights.sum())


@dataclass
class Signal:
    """One device's, as the receivers have heard it lately. `method` is what answered for its last scan."""

    levels_dbm: dict[str, float] = field(default_factory=dict)
    time_s: float = -math.inf
    nearest: str = ""
    method: str = NEAREST
    gains: dict[str, tuple[float, int]] = field(default_factory=dict)  # by method: dB, and from how many scans

    def take(self, readings: Mapping[str, float], time_s: float) -> None:
        share, self.time_s = 1 - math.exp(-abs(time_s - self.time_s) / SMOOTHING_S), time_s
        self.levels_dbm = {
            receiver: share * dbm + (1 - share) * self.levels_dbm.get(receiver, dbm)
            for receiver, dbm in readings.items()
        }
        loudest = max(self.levels_dbm, key=self.levels_dbm.__getitem__)
        if self.levels_dbm[loudest] > self.levels_dbm.get(self.nearest, -math.inf) + MARGIN_DB:
            self.nearest = loudest

    def best_map(self, maps: Iterable[RadioMap]) -> RadioMap | None:
        """So that recording some rooms, or placing some receivers, takes nothing from the others."""
        others = (dbm for receiver, dbm in self.levels_dbm.items() if receiver != self.nearest)
        lead_db = self.levels_dbm[self.nearest] - max(others, default=UNHEARD_DBM)
        best = next((each for each in maps if lead_db <= each.covers.get(self.nearest, -math.inf)), None)
        self.method = best.method if best else NEAREST
        return best

    def without_gain(self, readings: Mapping[str, float], radio_map: RadioMap) -> dict[str, float]:
        """As the map's own device would have been heard, by the receivers that the map has."""
        known = {receiver: dbm for receiver, dbm in readings.items() if receiver in radio_map.columns}
        gain_db, scans = self.gains.get(radio_map.method, (0.0, 0))
        if len(known) > 2:  # fewer have no shape
            scans = min(scans + 1, GAIN_SCANS)
            gain_db += (radio_map.gain_db(known) - gain_db) / scans
            self.gains[radio_map.method] = gain_db, scans
        shift_db = math.copysign(max(0, abs(gain_db) - LEAST_GAIN_DB), gain_db)
        return {receiver: min(dbm - shift_db, -10.0) for receiver, dbm in known.items()}

    def nearest_room(self, placements: Mapping[str, Placement]) -> Answer:
        """Its confidence only says how clearly that room's receivers lead."""
        if not (own := placements.get(self.nearest)):
            return Answer()
        weights: dict[str, float] = defaultdict(float)
        for receiver in self.levels_dbm.keys() & placements.keys():
            weights[placements[receiver].room] += math.exp(self.levels_dbm[receiver] / (NOISE_DB / 2))
        shares = {room: round(weight / sum(weights.values()), 4) for room, weight in weights.items()}
        rooms = sorted(shares, key=lambda room: (room != own.room, -shares[room]))[:MOST_GUESSES]
        guesses = [{"location": room, "probability": min(shares[room], shares[own.room])} for room in rooms]
        building, floor = (name or None for name in own.floor)
        return Answer("ok", own.room, floor=floor, building=building, confidence=shares[own.room], guesses=guesses)
