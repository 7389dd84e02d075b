"""APs that have moved: those that do not sound as they should where the others place a scan."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from cwtloc.locating.upkeep.matching import Matches, squared_distances

TELLING_DB = 30  # above the floor. Weaker readings come and go by themselves
SILENT_DB = 10  # what an AP counts as where the survey never heard it
MOVED_DB, SUSPECT_DB = 9.0, 4.0  # root mean square, over places
TIMES_USUAL = 1.5
TWINS = 3  # scans this close in the survey were taken together
FEWEST_PLACES = 3
SAME_BOX = 0.85  # the correlation of one router's bands and networks
SAME_PATTERN = 0.6  # an AP that follows what was expected this closely is only stronger or weaker
MISLEADING = 1.1  # routers moved in simulated houses gave 1.19 or more, and the library's false alarms up to 1.004
SUSPECTS, MOST_BOXES = 3, 4


def moved_boxes(recent: csr_array, references: csr_array, place_of: np.ndarray, used: np.ndarray) -> list[np.ndarray]:
    """The columns of each router that has moved.

    A moved router drags the scans to wrong places, where every AP seems wrong. So suspects are left out one
    after another, each time the one without which the rest agree best, and only then judged.

    Args:
        place_of: (references,) each one's place.
        used: (access_points,) true for those that both sides hear.
    """
    used, boxes = used.copy(), list[np.ndarray]()
    squares = squared_distances(recent, references, used)
    errors = _errors(Matches.of(squares, references), recent, place_of)
    for _ in range(MOST_BOXES):
        trials = []
        for box in _suspects(errors["db"], recent, references, used):
            without = squares - squared_distances(recent, references, box)
            trials.append((Matches.of(without, references).misfits.mean(), box))
        if not trials:
            break
        boxes.append(box := min(trials, key=lambda trial: trial[0])[1])
        used[box], squares = False, squares - squared_distances(recent, references, box)
        errors = _errors(Matches.of(squares, references), recent, place_of)
    # Those that seem not to have moved are taken back one by one, which places the scans better for judging the others.
    while boxes:
        usual_db = _usual_errors(references, place_of, used)["db"]
        limits_db = [np.fmax(MOVED_DB, TIMES_USUAL * usual_db.reindex(box).mean()) for box in boxes]
        own = pd.DataFrame([errors.reindex(box).mean() for box in boxes])
        evidence = np.fmin(own["db"].fillna(0) / limits_db, (1 - own["correlation"]) / (1 - SAME_PATTERN)).to_numpy()
        if evidence.min() >= 1:
            break
        box = boxes.pop(int(evidence.argmin()))
        used[box], squares = True, squares + squared_distances(recent, references, box)
        errors = _errors(Matches.of(squares, references), recent, place_of)
    return [box for box in boxes if _misleads(box, recent, references, used)]


def _misleads(box: np.ndarray, recent: csr_array, references: csr_array, used: np.ndarray) -> bool:
    """Whether each half of the other APs is predicted worse when the scans are placed by this router too."""
    columns = np.flatnonzero(used)
    halves = [squared_distances(recent, references, half) for half in np.array_split(columns, 2)]

    def misfit(own: np.ndarray | float) -> float:
        found = (Matches.of(placing + own, references).neighbours for placing in halves)
        return sum(np.take_along_axis(other, each, 1).mean() for other, each in zip(halves[::-1], found, strict=True))

    return misfit(squared_distances(recent, references, box)) > MISLEADING * misfit(0)


def _suspects(errors_db: pd.Series, recent: csr_array, references: csr_array, used: np.ndarray) -> list[np.ndarray]:
    """The routers that fit worst, and the loudest: two that have swapped places seem to fit well."""
    errors_db, found = errors_db[used[errors_db.index]], list[np.ndarray]()
    if not errors_db.max() >= SUSPECT_DB:
        return []
    loudness = pd.Series(recent[:, errors_db.index].max(axis=0).toarray().ravel(), errors_db.index)
    for ranking in (errors_db, loudness):
        for _ in range(SUSPECTS):
            if len(left := ranking.drop(np.concatenate([[], *found]), errors="ignore")):
                found.append(box_of(left.idxmax(), references, used))
    return [box for box in found if 2 * len(box) < used.sum()]


def _usual_errors(references: csr_array, place_of: np.ndarray, used: np.ndarray) -> pd.DataFrame:
    """The same errors within the survey. They are large for an AP that its surroundings cannot be placed without."""
    rows = np.arange(0, references.shape[0], 1 + references.shape[0] // 500)
    squares = squared_distances(references[rows], references, used)
    squares[np.abs(rows[:, None] - np.arange(references.shape[0])) <= TWINS] = np.inf
    return _errors(Matches.of(squares, references), references[rows], place_of)


def _errors(matches: Matches, recent: csr_array, place_of: np.ndarray) -> pd.DataFrame:
    """For each AP with enough evidence: its distance in `db` from what was expected, and their `correlation`."""
    scans, columns, heard, expected = matches.residuals(recent)
    expected = np.maximum(expected, SILENT_DB)
    table = pd.DataFrame({"ap": columns, "place": place_of[matches.neighbours[scans, 0]], "db": heard - expected})
    by_place = table[np.maximum(heard, expected) >= TELLING_DB].groupby(["ap", "place"])["db"].agg(["median", "size"])
    # A lone scan at a place may have been put there wrongly.
    weights = np.minimum(by_place["size"], 3)
    sums = by_place.assign(square=weights * by_place["median"] ** 2, weight=weights, places=1).groupby("ap").sum()
    enough = (sums["places"] >= FEWEST_PLACES) & (sums["weight"] >= 3 * FEWEST_PLACES)
    pairs = pd.DataFrame({"heard": heard, "expected": expected}, dtype=float)
    pairs -= pairs.groupby(columns).transform("mean")
    products = pairs.assign(both=pairs["heard"] * pairs["expected"]).pow([2, 2, 1]).groupby(columns).sum()
    correlation = products["both"] / np.sqrt(products["heard"] * products["expected"])
    return pd.DataFrame({"db": np.sqrt(sums["square"] / sums["weight"])[enough]}).assign(correlation=correlation)


def box_of(column: int, references: csr_array, used: np.ndarray) -> np.ndarray:
    """The used APs that rise and fall with this one, over the scans that hear it."""
    own = references[:, [column]].toarray()[:, 0]
    rows = references[np.flatnonzero(own)]
    others = np.flatnonzero(used & (rows.sign().sum(axis=0) > 0.5 * rows.shape[0]))
    table = pd.DataFrame(rows[:, others].toarray(), columns=others).replace(0, np.nan)
    with np.errstate(all="ignore"):
        alike = table.corrwith(pd.Series(own[own > 0])) > SAME_BOX if len(table) > 2 else pd.Series(False, others)
    return np.union1d(others[alike.to_numpy()], [column])
