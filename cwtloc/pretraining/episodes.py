"""Episodes: made-up jobs. Each is a survey as someone might have made it, and later scans to locate."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cwtloc.errors import UserError
from cwtloc.estimators.matcher.radio_map import make_radio_map
from cwtloc.estimators.matcher.retrieval import EVIDENCE, retrieve
from cwtloc.graphs import evaluate
from cwtloc.pretraining.sites import NO_ROOM, Scans, Site
from cwtloc.runtime import Arrays
from cwtloc.survey.anchors import make_places
from cwtloc.survey.places import Places
from cwtloc.survey.survey import Survey

SCANS_PER_EPISODE = 48
RIDGE_COPIES = 3000  # fewer than a real fit takes, for speed
# What a survey's labels give: coordinates, rooms, both, or points that later scans are taken on.
LABELLINGS = {"positions": 0.5, "rooms": 0.28, "both": 0.17, "points": 0.05}
FAR_M = 12.0  # beyond this from every place, and a few spacings, a scan is somewhere never surveyed


def make_episode(site: Site, rng: np.random.Generator) -> Arrays:
    """The matcher's evidence for `SCANS_PER_EPISODE` scans, with the truth about each."""
    while True:
        try:
            if (episode := _attempt(*site(rng), rng)) is not None:
                return episode
        except UserError:  # thinned down to a single place
            continue


def _attempt(surveyed: Scans, later: Scans, rng: np.random.Generator) -> Arrays | None:
    if len(surveyed) < 8 or len(later) < 8:
        return None
    labelling = str(rng.choice(list(LABELLINGS), p=list(LABELLINGS.values())))
    if labelling != "positions":
        surveyed, later = _with_rooms(surveyed, later, rng)
    if labelling == "points":
        later = later.take(np.isin(later.positions @ [1, 1j], surveyed.positions @ [1, 1j]))
        if len(later) < 8 or surveyed.points().max() > len(surveyed) / 3:
            return None
    else:
        surveyed, later = _with_fewer_points(surveyed, later, labelling, rng)
    if labelling != "positions" and rng.random() < 0.55:
        rooms = rng.permutation(np.unique(surveyed.rooms))
        surveyed = surveyed.take(np.isin(surveyed.rooms, rooms[max(1, round(len(rooms) * rng.uniform(0, 0.25))) :]))
    if len(surveyed) < 6 or not len(later):
        return None
    surveyed = _with_fewer_scans(surveyed, labelling, rng)
    later = later.take(rng.integers(len(later), size=2 * SCANS_PER_EPISODE))

    kept = np.isfinite(surveyed.rssi).any(axis=0)
    if rng.random() < 0.35:
        kept &= rng.random(len(kept)) < rng.uniform(0.1, 1)
    shift_db, zoom = np.float32(rng.normal(0, 3)), np.exp(rng.normal(0, 0.25))
    surveyed, later = (
        replace(scans, rssi=scans.rssi[:, kept] + shift_db, positions=scans.positions * zoom)
        for scans in (surveyed, later)
    )
    if kept.sum() < 3:
        return None
    surveyed = surveyed.take(np.isfinite(surveyed.rssi).any(axis=1))
    later = replace(later, rssi=_heard_later(later.rssi, rng))
    later = later.take(np.flatnonzero(np.isfinite(later.rssi).any(axis=1))[:SCANS_PER_EPISODE])
    if len(surveyed) < 4 or len(later) < SCANS_PER_EPISODE:
        return None
    return _episode(surveyed, later, labelling, rng)


def _with_rooms(surveyed: Scans, later: Scans, rng: np.random.Generator) -> tuple[Scans, Scans]:
    """Where a site has no rooms, squares of its plan stand in for them."""
    if surveyed.rooms[0] != NO_ROOM:
        return surveyed, later
    side_m, corner = rng.uniform(3.5, 14), rng.uniform(0, 14, 2)
    squares = [(each.positions + corner) // side_m @ [1, 1j] + 1e6 * each.floors for each in (surveyed, later)]
    rooms = pd.factorize(np.concatenate(squares))[0]
    surveyed, later = replace(surveyed, rooms=rooms[: len(surveyed)]), replace(later, rooms=rooms[len(surveyed) :])
    nearest = np.argsort(surveyed.distances_m(later.positions[0], later.floors[0]), kind="stable")
    kept = pd.unique(surveyed.rooms[nearest])[: int(np.exp(rng.uniform(1, 4)))]
    surveyed, later = surveyed.take(np.isin(surveyed.rooms, kept)), later.take(np.isin(later.rooms, kept))
    if rng.random() < 0.6:  # people stand inside rooms rather than in their walls
        inside = (np.abs((later.positions + corner) / side_m % 1 - 0.5) < 0.38).all(axis=1)
        later = later.take(inside) if inside.sum() > 8 else later
    return surveyed, later


def _with_fewer_points(surveyed: Scans, later: Scans, labelling: str, rng: np.random.Generator) -> tuple[Scans, Scans]:
    points, draw = surveyed.points(), rng.random()
    if draw < 0.24:
        return _first_survey(surveyed, labelling != "positions" and rng.random() < 0.8, rng), later
    if draw < 0.68 and points.max() < len(surveyed) / 2:
        # A phone is rarely on a surveyed point, so later scans lean toward those that are taken out.
        gone = (rng.random(points.max() + 1) < rng.uniform(0.1, 0.5))[points]
        between = ~np.isin(later.positions @ [1, 1j], surveyed.positions[~gone] @ [1, 1j])
        return surveyed.take(~gone), later.take(between | (rng.random(len(later)) < rng.random() ** 2))
    if draw < 0.45:
        return surveyed.take(rng.random(len(surveyed)) < rng.uniform(0.1, 1)), later
    return surveyed, later


def _first_survey(surveyed: Scans, in_each_room: bool, rng: np.random.Generator) -> Scans:
    """A few points, with a few scans at each from a single visit."""
    order = rng.permutation(len(surveyed))
    if in_each_room:
        seeds = order[pd.Series(order).groupby(surveyed.rooms[order]).cumcount() < rng.choice([1, 1, 2, 3])]
    else:
        seeds, gaps_m, spread = order[:0], np.full(len(surveyed), 1e3), rng.choice([0.01, 0.01, 2, 6])
        for _ in range(int(np.exp(rng.uniform(1.2, 3)))):
            seeds = np.r_[seeds, (gaps_m**spread * rng.random(len(gaps_m))).argmax()]
            gaps_m = np.minimum(gaps_m, surveyed.distances_m(surveyed.positions[seeds[-1]], surveyed.floors[seeds[-1]]))
    rows, positions, scans = [], [], rng.choice([3, 5, 10, 10, 20])
    for seed in seeds:
        away_m = surveyed.distances_m(surveyed.positions[seed], surveyed.floors[seed])
        away_m[(surveyed.visits != surveyed.visits[seed]) | (surveyed.rooms != surveyed.rooms[seed])] = np.inf
        own = np.argsort(away_m, kind="stable")[: min(scans, (away_m < 1).sum())]
        rows += own.tolist()
        positions += [surveyed.positions[own].mean(axis=0)] * len(own)
    return replace(surveyed.take(np.array(rows, int)), positions=np.reshape(positions, (-1, 2)))


def _with_fewer_scans(surveyed: Scans, labelling: str, rng: np.random.Generator) -> Scans:
    if rng.random() < 0.55:
        return surveyed
    groups, choices = (
        (surveyed.rooms, [3, 5, 10, 20, 40]) if labelling == "rooms" else (surveyed.points(), [1, 2, 5, 10])
    )
    order = rng.permutation(len(surveyed))
    if rng.random() < 0.5:
        order = order[np.argsort(surveyed.visits[order], kind="stable")]
    return surveyed.take(order[pd.Series(order).groupby(groups[order]).cumcount() < rng.choice(choices)])


def _heard_later(rssi: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The same scans with other phones, after the building has changed."""
    rssi, (scans, access_points) = rssi.copy(), rssi.shape
    if rng.random() < 0.5:
        rssi += rng.normal(0, 4, (scans, 1)) + rng.normal(0, 0.08, (scans, 1)) * (rssi + 75)
        rssi += rng.normal(0, rng.uniform(0, 2.5), access_points)
        rssi[rssi < rng.uniform(-110, -80, (scans, 1))] = np.nan
    if rng.random() < 0.25:  # APs have gone, or the scanner lacks a band
        rssi[:, rng.random(access_points) < 0.6 * rng.random() ** 1.5] = np.nan
    if rng.random() < 0.12:  # APs have moved
        moved = rng.integers(1, 2 + access_points // 25)
        rssi[:, rng.choice(access_points, moved)] = rssi[:, rng.choice(access_points, moved)]
    # Some scans are cut short: to their strongest readings, or to any.
    for row in np.flatnonzero(rng.random(scans) < rng.choice([0.01, 0.03, 0.2], p=[0.5, 0.4, 0.1])):
        heard = np.flatnonzero(np.isfinite(rssi[row]))
        order = heard[np.argsort(-rssi[row, heard])] if rng.random() < 0.3 else rng.permutation(heard)
        rssi[row, order[max(1, round(len(heard) * rng.uniform(0.03, 0.6))) :]] = np.nan
    return rssi


def _survey(scans: Scans, labelling: str, with_floors: bool) -> Survey:
    labels = pd.DataFrame({"x": scans.positions[:, 0], "y": scans.positions[:, 1]})
    if with_floors:
        labels["floor"] = scans.floors
    if labelling in ("rooms", "both"):
        labels["room"] = scans.rooms
    if labelling == "points":
        labels["point"] = (scans.positions @ [1, 1j]).astype(str)
    return Survey(scans.rssi, map(str, range(scans.rssi.shape[1])), labels)


def _episode(surveyed: Scans, later: Scans, labelling: str, rng: np.random.Generator) -> Arrays:
    task = {"rooms": "room", "points": "point"}.get(labelling, "position")
    with_floors = labelling != "rooms" or rng.random() < 0.3
    survey, asked = (_survey(scans, labelling, with_floors) for scans in (surveyed, later))
    if (labelling == "both" and rng.random() < 0.3) or (labelling == "points" and rng.random() < 0.4):
        unplaced = (rng.random(surveyed.rooms.max() + 1) < 0.3)[surveyed.rooms] | (labelling == "points")
        survey.labels.loc[unplaced | (rng.random(len(survey)) < rng.choice([0, 0.5])), ["x", "y"]] = np.nan
    places, place_of_scan = make_places(survey, task, max_places=None)
    visits = pd.factorize(surveyed.visits)[0] * (rng.random() < 0.85)  # many files do not tell
    positions_m = places.frame.to_metres(survey.coordinates())
    copies = RIDGE_COPIES * (rng.random() < 0.9)
    tables = make_radio_map(survey.heard, positions_m, visits, place_of_scan, places, task, rng, copies)
    evidence = evaluate(retrieve, {**tables, "rssi": np.ascontiguousarray(later.rssi, np.float32)})
    truth = places.truth(asked)
    unsurveyed = truth.label < 0
    if labelling == "positions":
        unsurveyed |= _gaps_m(places, truth.position_m) > max(FAR_M, 3 * places.spacing_m)
    return {
        **{name: evidence[name] for name in EVIDENCE},
        "statistics": evidence["statistics"].astype(np.float16),
        "truth": np.column_stack([truth.position_m, truth.floor, truth.label, unsurveyed]).astype(np.float32),
        "usual_error_m": np.full(len(later), _plain_error_m(evidence, truth.position_m), np.float32),
    }


def _gaps_m(places: Places, positions_m: np.ndarray) -> np.ndarray:
    return np.linalg.norm(positions_m[:, None] - places.positions_m, axis=2).min(axis=1)


def _plain_error_m(evidence: Arrays, positions_m: np.ndarray) -> float:
    """How far the shortlist alone errs. Errors are measured in it, so that easy and hard jobs count alike."""
    located, merit = evidence["cells"][..., 1], evidence["cells"][..., 8]
    weights = np.exp(20 * (merit - merit[:, :1])) * located + 1e-12
    guesses = (weights[..., None] * evidence["geometry"][..., :2]).sum(axis=1) / weights.sum(axis=1, keepdims=True)
    return max(1.0, float(np.linalg.norm(guesses - positions_m, axis=1).clip(max=40).mean()))
