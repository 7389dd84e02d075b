"""Whether a scanner's recording sounds like another room than its label says."""

import numpy as np
from scipy.sparse import csr_array, diags_array

from cwtloc.locating.upkeep.matching import strengths
from cwtloc.survey.scan import ENOUGH_SCANS
from cwtloc.survey.survey import Survey

NEIGHBOURS = 3
# On FIND3's sample, on uci and in a simulated flat, a room's later scans lay at most 1.1 times its own spread from
# it, and a new room's at least 1.3 times. A rightly labelled recording lay at most 0.6 as far from its own room.
WITHIN_SPREADS, NEARER = 1.2, 0.9
WITHIN_SPREADS_IF_SURVEYED = 2.0  # its own room's scans show the mistake then, so the other need only be near
IN_A_ROW = 0.75  # of ENOUGH_SCANS successive scans, as when a scanner is carried out and goes on labelling
APART_SHARE = 0.2  # successive scans are more alike than a later visit's would be
FEWEST_SCANS = 4  # of a room, to tell its spread
MOST_SCANS, MOST_RIVALS = 300, 4  # compared of each recording and room; these only bound the time


def sounds_like(scans: csr_array, room: int, references: csr_array, rooms: np.ndarray) -> int | None:
    """The other room that a recording sounds like, if there is one.

    Args:
        scans: (scans, access_points) unit vectors, in their order, labelled as `room`.
        references, rooms: The survey without that recording, and (references,) each one's room.
    """
    scans = _thinned(scans)
    is_surveyed = (rooms == room).sum() >= FEWEST_SCANS
    own = _distances(scans, _thinned(references[rooms == room])) if is_surveyed else np.inf
    for rival in _nearest_rooms(scans, references, rooms):
        if rival == room or (theirs := _thinned(references[rooms == rival])).shape[0] < FEWEST_SCANS:
            continue
        distances, within = _distances(scans, theirs), WITHIN_SPREADS_IF_SURVEYED if is_surveyed else WITHIN_SPREADS
        is_alike = (distances <= within * _spread(theirs)) & (distances < NEARER * own)
        if is_alike.mean() > 0.5 or np.convolve(is_alike, np.ones(ENOUGH_SCANS)).max() >= IN_A_ROW * ENOUGH_SCANS:
            return rival
    return None


def held_recordings(survey: Survey) -> dict[int, int]:
    """By recording, a scan of the room that it sounds like. The survey has the labels `recording` and `is_kept`.

    Each that is not kept is compared with those that are, and with the earlier ones that passed.
    """
    if not survey.has("room"):
        return {}
    squares = strengths(survey.heard).power(2)  # so that the strongest APs count most, as they tell rooms apart best
    vectors = diags_array(1 / np.sqrt(squares.power(2).sum(axis=1))) @ squares
    recordings, rooms = survey.labels["recording"].to_numpy(), survey.rooms()
    # A throttled phone's repeats would make a room seem to have no spread.
    counts = survey.labels["room"].notna().to_numpy() & ~survey.labels.duplicated(["recording", "heard"]).to_numpy()
    in_use, held = counts & survey.labels["is_kept"].to_numpy(bool), {}
    for recording in np.unique(recordings[counts & ~in_use]):
        own = counts & (recordings == recording)
        if (rival := sounds_like(vectors[own], rooms[own][0], vectors[in_use], rooms[in_use])) is None:
            in_use |= own
        else:
            held[int(recording)] = int(np.argmax(rooms == rival))
    return held


def _thinned(vectors: csr_array) -> csr_array:
    return vectors[:: 1 + vectors.shape[0] // MOST_SCANS]


def _distances(scans: csr_array, references: csr_array, skipped: np.ndarray | bool = False) -> np.ndarray:
    """(scans,) the mean distance to the nearest references, without some (scans, references) pairs."""
    squares = np.where(skipped, np.nan, np.maximum(2 - 2 * (scans @ references.T).toarray(), 0))
    return np.nanmean(np.sqrt(np.sort(squares)[:, :NEIGHBOURS]), axis=1)


def _spread(room: csr_array) -> float:
    """How far a room's scans usually lie from its others, but for those taken just before and after."""
    order = np.arange(room.shape[0])
    return float(np.median(_distances(room, room, np.abs(order[:, None] - order) <= APART_SHARE * len(order))))


def _nearest_rooms(scans: csr_array, references: csr_array, rooms: np.ndarray) -> list[int]:
    """By the likeness of their mean scan to any of these, the nearest first."""
    if not len(rooms):
        return []
    sums = csr_array((np.ones(len(rooms)), (rooms, np.arange(len(rooms))))) @ references
    likeness = (scans @ sums.T).toarray() / np.maximum(np.sqrt(sums.power(2).sum(axis=1)), 1e-9)
    wins = np.bincount(likeness.argmax(axis=1), minlength=likeness.shape[1])
    return np.lexsort((-likeness.mean(axis=0), -wins))[:MOST_RIVALS].tolist()
