"""Which readings make one scan."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from cwtloc.readers.columns import Column
from cwtloc.survey.spelling import plain_label
from cwtloc.survey.survey import TEXT_LABELS, TYPED_TIME, VISIT_GAP_S, group_numbers

LOOK_AHEAD = 6
INSTANT_S = 1.0  # the rows of one scan are written within this of each other
LONGEST_SCAN_S = 10
SAMPLED_SCANS = 2000


def label_keys(labels: pd.DataFrame) -> pd.DataFrame:
    """The labels that tell scans apart, however they are spelled."""
    keys = labels.drop(columns=["time", TYPED_TIME], errors="ignore")
    for name in keys.columns.intersection(TEXT_LABELS):
        keys[name] = keys[name].map({text: plain_label(text).casefold() for text in keys[name].dropna().unique()})
    return keys


def numbered_scans(labels: pd.DataFrame, numbers: Column | None) -> np.ndarray:
    """(rows,) the scan of each row by its scan number, or else by its time, in order of appearance.

    Labels are part of a scan's identity, since scan numbers often start again in each room.
    """
    keys = label_keys(labels)
    keys["scan"] = numbers.cells() if numbers else labels["time"]
    # Some files give a scan's labels on its first row only.
    starts = (keys["scan"] != keys["scan"].shift()).cumsum()
    keys = keys.groupby(starts).ffill()
    scans = pd.factorize(group_numbers(keys, list(keys)))[0]
    if numbers and "time" in labels:  # and again on another day
        gaps = labels["time"].sort_values().groupby(pd.Series(scans)).diff() > VISIT_GAP_S
        keys["outing"] = gaps.groupby(pd.Series(scans)).cumsum()
        scans = pd.factorize(group_numbers(keys, list(keys)))[0]
    return scans


def are_fragments(scans: np.ndarray, access_points: np.ndarray, times_s: np.ndarray) -> bool:
    """Whether grouping by time cuts scans into pieces, because readings have times of their own.

    Args:
        scans, access_points: (rows,) numbers.
        times_s: (scans,).
    """
    if len(scans) >= 20 and len(times_s) > 0.8 * len(scans) and access_points.max() > 0:
        return True
    first, width = scans < SAMPLED_SCANS, int(access_points.max()) + 1
    heard = scans[first].astype(np.int64) * width + access_points[first]
    gaps_s = np.abs(np.diff(times_s[:SAMPLED_SCANS]))
    shared = np.bincount(scans[first][np.isin(heard + width, heard)], minlength=len(gaps_s) + 1)[:-1]  # with the next
    # Times in whole seconds cut a scan at the next second. Pauses tell that from a scan every second.
    has_pauses = len(gaps_s) >= 5 and (gaps_s > INSTANT_S).mean() > 0.25
    close = (gaps_s > 0) & (gaps_s <= INSTANT_S * (1 if has_pauses else 0.5))
    return len(gaps_s) > 0 and bool((close & (shared == 0)).mean() > 0.3)


def cut_into_scans(labels: pd.DataFrame, access_points: np.ndarray) -> np.ndarray:
    """(rows,) scan numbers for a log of readings. One ends at a pause, at a new label, or when its APs come again."""
    keys, times_s = label_keys(labels), labels["time"].to_numpy() if "time" in labels else None
    if times_s is None:
        keys, order = keys.ffill(), np.arange(len(labels))
        groups = group_numbers(keys, list(keys))
    else:  # a walker's position changes within a scan
        groups = group_numbers(keys, [name for name in keys if name not in ("x", "y")])
        order = np.lexsort([times_s, groups])
        times_s = times_s[order]
    breaks = np.diff(groups[order], prepend=-1) != 0
    if times_s is not None:
        gaps_s = np.diff(times_s, prepend=times_s[0])
        breaks |= gaps_s > max(INSTANT_S, 5 * np.median(gaps_s))
    scans = np.empty(len(labels), np.int64)
    scans[order] = np.cumsum(scan_starts(access_points[order].tolist(), breaks, times_s))
    return pd.factorize(scans)[0]


def scan_starts(
    names: Sequence[Hashable], breaks: np.ndarray | None = None, times_s: np.ndarray | None = None
) -> np.ndarray:
    """(readings,) true where a scan starts: at any of `breaks`, and where most of the next APs have been heard already.

    One AP alone that comes again starts none, since some drivers list an AP twice.
    """
    starts = np.arange(len(names)) == 0 if breaks is None else breaks.copy()
    seen, first, alone = set[Hashable](), 0, len(set(names)) == 1
    for row, name in enumerate(names):
        if alone or (times_s is not None and times_s[row] - times_s[first] > LONGEST_SCAN_S):
            starts[row] = True
        elif name in seen and name != names[row - 1] and not starts[row : row + 2].any():
            ahead = set(names[row : row + min(LOOK_AHEAD, len(seen))])
            starts[row] = len(ahead & seen) >= max(2, len(ahead) / 2)
        if starts[row]:
            seen, first = set(), row
        seen.add(name)
    return starts
