"""What a new model would lose against the one that answers. Each finding is a phrase that follows "It"."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from cwtloc.locating.evaluation.predictions import finest_name, hits, true_labels
from cwtloc.locating.inference.locator import Locator
from cwtloc.server.storage.rows import HARMLESS, VOUCHED
from cwtloc.survey.places import FLOOR_NAMES, place_name
from cwtloc.survey.scan import ENOUGH_SCANS
from cwtloc.survey.survey import Survey
from cwtloc.text import counted, listed

TESTED_SHARE, MOST_TESTED = 1 / 3, 1000
# A loss must pass both a count and a share, so that chance holds back no model.
LEAST_SCANS, SHARES = 3, (0.05, 0.3)  # of all scans, and of one room's
SHARES_WITH_NEW_ROOM = (0.15, 0.45)  # any new room takes some scans from its neighbours
ERROR_TIMES, LEAST_ERROR_M = 1.15, 0.2
REACH_M, COVERED_SHARE = 5.0, 0.9


def lost_places(serving: Locator, new: Locator) -> Iterator[str]:
    if rooms := [room for room in serving.rooms if room.lower() not in {own.lower() for own in new.rooms}]:
        yield f"lacks {counted(len(rooms), 'room')}: {listed(rooms, 5)}"
    for name in FLOOR_NAMES:
        had, has = (set(each.places.table.reindex(columns=[name])[name].dropna()) for each in (serving, new))
        if had - has:
            yield f"lacks {counted(len(had - has), name)}: {listed(sorted(had - has), 5)}"
    if "point" in serving.places.fields and "point" not in new.places.fields:
        yield "names no points"
    if serving.places.located.any() and not new.places.located.any():
        yield "gives no coordinates"
    elif serving.places.located.any():
        theirs = serving.places.frame.to_metres(new.places.table.loc[new.places.located, ["x", "y"]].to_numpy(float))
        distances_m = KDTree(theirs).query(serving.places.positions_m[serving.places.located])[0]
        if (share := np.mean(distances_m <= max(REACH_M, 2 * serving.places.spacing_m))) < COVERED_SHARE:
            yield f"gives coordinates in only {share:.0%} of the site"


def settled_scans(survey: Survey) -> np.ndarray:
    """(scans,) true for the owner's word, and for each room's first stretches.

    Later stretches never join them unasked, or wrong labels could creep in a few at a time.
    """
    labels = survey.labels
    trust = labels.groupby("stretch")["trust"].transform("min")
    earlier = labels.groupby(survey.rooms()).cumcount().groupby(labels["stretch"]).transform("min")
    is_first = (earlier < ENOUGH_SCANS) | labels.reindex(columns=["room"])["room"].isna()
    return ((labels["trust"] == VOUCHED) | ((trust >= HARMLESS) & is_first)).to_numpy()


def tested_scans(survey: Survey, eligible: np.ndarray) -> np.ndarray:
    """(scans,) true for the last third at each place of each stretch. Neither model learns from those."""
    labels = survey.labels
    spots = survey.spots() if survey.spots().max() < len(survey) / 4 else 0  # a walk never stands
    rank = labels["id"].groupby([labels["stretch"], pd.Series(spots, labels.index)]).rank(pct=True).to_numpy()
    first = labels["id"] == labels.groupby("stretch")["id"].transform("min")
    rows = np.flatnonzero(eligible & (rank > 1 - TESTED_SHARE) & ~first)
    return np.isin(np.arange(len(survey)), np.random.default_rng(0).permutation(rows)[:MOST_TESTED])


def lost_accuracy(before: pd.DataFrame, after: pd.DataFrame, has_new_room: bool = False) -> Iterator[str]:
    """From two tables of predictions for the same scans."""
    all_share, room_share = SHARES_WITH_NEW_ROOM if has_new_room else SHARES
    name = "room" if "true_room" in before else finest_name(before)
    if name and f"true_{name}" in after:
        was, now = hits(before, name), hits(after, name)
        truth = true_labels(before).filter([name, *FLOOR_NAMES])
        # With the confidence, a room that two labels now share shows before half of its answers are wrong.
        lost = np.maximum(was - now, was * before["confidence"] - now * after["confidence"])
        by_place = lost.groupby([place_name(place) for place in truth.to_dict("records")]).agg(["count", "mean"])
        if len(worse := by_place.index[(by_place["count"] >= LEAST_SCANS) & (by_place["mean"] >= room_share)]):
            yield f"is wrong or in doubt more often in {listed(worse, 5)}"
        if (was - now).sum() >= max(LEAST_SCANS, all_share * was.count()):
            yield f"gets {now.sum():.0f} of {counted(was.count(), 'held-out scan')} right, against {was.sum():.0f}"
    if "error_m" in before and "error_m" in after and before["error_m"].count() >= LEAST_SCANS:
        was_m, now_m = before["error_m"].mean(), after["error_m"].mean()
        if now_m > max(ERROR_TIMES * was_m, was_m + LEAST_ERROR_M):
            yield f"errs by {now_m:.1f} m on held-out scans, against {was_m:.1f} m"
