"""Whether a new model is as good as the one that answers."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial import KDTree

from cwtloc.locating.inference.locator import Locator
from cwtloc.survey.places import FLOOR_NAMES
from cwtloc.text import counted, listed

# Estimates differ by less than these when a home's survey is only folded another way.
ACCURACY_LOSS, ERROR_TIMES, LEAST_ERROR_M = 0.05, 1.15, 0.2
REACH_M, COVERED_SHARE = 5.0, 0.9  # a room's width, for all but the site's corners


def shortfalls(serving: Locator, new: Locator) -> str | None:
    """What the new one would lose, as a sentence."""
    found = [*_lost_places(serving, new), *_lost_accuracy(serving, new)]
    return f"It {'; it '.join(found)}." if found else None


def _lost_places(serving: Locator, new: Locator) -> Iterator[str]:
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


def _lost_accuracy(serving: Locator, new: Locator) -> Iterator[str]:
    if new.metadata.scans < COVERED_SHARE * serving.metadata.scans:
        yield f"learnt from {counted(new.metadata.scans, 'scan')}, against {serving.metadata.scans:,}"
    was, now = (each.metadata.estimate.metrics if each.metadata.estimate else {} for each in (serving, new))
    if now.get(name := "room_accuracy", 1) < was.get(name, 0) - ACCURACY_LOSS:
        yield f"is estimated to get {now[name]:.0%} of rooms right, against {was[name]:.0%}"
    if now.get(name := "mean_error_m", 0) > max(ERROR_TIMES * (was_m := was.get(name, np.inf)), was_m + LEAST_ERROR_M):
        yield f"is estimated to err by {now[name]:.1f} m, against {was_m:.1f} m"
