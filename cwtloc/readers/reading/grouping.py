"""Which readings make one scan, by each of the plan's rules."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from cwtloc.survey.spelling import plain_label
from cwtloc.survey.survey import TEXT_LABELS, TYPED_TIME, VISIT_GAP_S, group_numbers

LOOK_AHEAD = 6  # readings: enough that one or two strays decide nothing
INSTANT_S = 1.0  # the rows of one scan are written within this of each other
LONGEST_SCAN_S = 10  # Android's slowest take about 8
MOST_REPEATS = 2.5  # different readings of an AP in a scan, on average: some scanners list each twice


def _keys(labels: pd.DataFrame) -> pd.DataFrame:
    """The labels that tell scans apart, however they are spelled, as numbers."""
    keys = labels.drop(columns=["time", TYPED_TIME], errors="ignore")
    for name in keys.columns.intersection(TEXT_LABELS):
        codes, texts = pd.factorize(keys[name])
        plain = pd.factorize(np.array([plain_label(text).casefold() for text in texts], object))[0]
        keys[name] = np.append(plain, np.nan)[codes]
    return keys


def _numbered(keys: pd.DataFrame) -> np.ndarray:
    return pd.factorize(group_numbers(keys, list(keys)))[0]


def by_key(labels: pd.DataFrame, key: np.ndarray) -> np.ndarray:
    """(rows,) the scan of each row, in order of appearance, by its scan number or its time.

    Labels are part of a scan's identity, since scan numbers often start again in each room, and on another day.
    """
    keys = _keys(labels).assign(key=key)
    if keys.isna().any(axis=None):  # some files give a scan's labels on its first row only
        keys = keys.groupby(np.cumsum(np.diff(key, prepend=key[0]) != 0)).ffill()
    scans = _numbered(keys)
    if "time" in labels and scans.max() + 1 < len(scans):
        gaps = labels["time"].sort_values().groupby(pd.Series(scans)).diff() > VISIT_GAP_S
        scans = _numbered(keys.assign(outing=gaps.groupby(pd.Series(scans)).cumsum()))
    return scans


def by_window(labels: pd.DataFrame, window_s: float) -> np.ndarray:
    """(rows,) a scan for each device in each window. A position parts them too, unless it moves all the time."""
    keys = _keys(labels).assign(window=labels["time"] // window_s)
    moving, standing = _numbered(keys.drop(columns=["x", "y"], errors="ignore")), _numbered(keys)
    return standing if standing.max() + 1 < 1.5 * (moving.max() + 1) else moving


def by_pause(labels: pd.DataFrame, access_points: np.ndarray) -> np.ndarray:
    """(rows,) scan numbers for a log of readings. One ends at a pause, at a new label, or when its APs come again."""
    keys, times_s = _keys(labels), labels["time"].to_numpy() if "time" in labels else None
    if times_s is None:
        groups, order = _numbered(keys.ffill()), np.arange(len(labels))
    else:  # a walker's position may change within a scan, but a surveyor's new point starts another
        moves = len(keys.drop_duplicates()) > len(keys) / 2
        groups = _numbered(keys.drop(columns=["x", "y"] * moves, errors="ignore"))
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
