"""What makes a scan, in a table with a row per reading."""

import numpy as np
import pandas as pd

from cwtloc.errors import UserError
from cwtloc.readers import times
from cwtloc.readers.options import ReadOptions
from cwtloc.readers.plan import Plan, ScanRule
from cwtloc.readers.reading.grouping import INSTANT_S, MOST_REPEATS
from cwtloc.readers.table import Table
from cwtloc.survey.survey import group_numbers

STREAM_ROLES = ("device", "room", "point", "floor", "building", "visit")  # rows that differ in one are never a scan
JUDGED_ROWS = 20_000  # the earliest: a thousand scans or so, which show a log's rhythm
QUICKEST_SCAN_S = 0.75  # no WiFi scan comes round so soon, so what does is a stream of packets


def scan_rule(table: Table, plan: Plan, options: ReadOptions) -> tuple[ScanRule, float | None]:
    """The rule, and for `window` its length in seconds."""
    roles = table.by_role(plan)
    time, by = times.time_column(roles), {each.role: each.by for each in plan.columns}
    if options.told("window") and not time:
        raise UserError(f"{table.source} has no times for --window: name their column with --column NAME=time.")
    if by.get("scan") == "option" and not options.told("window"):
        return "number", None
    is_marked = "scan" in roles or (table.entries is not None and not (time and "receiver" in roles))
    if time and options.window and (options.told("window") or not is_marked):
        return "window", options.window
    if is_marked:
        return "number" if table.entries is None else "entry", None
    if time is None or table.stated.scans:
        return table.stated.scans if time and table.stated.scans else "pause", None
    times_s = times.seconds_of_rows(time, plan.units["time"], slice(None))
    last = min(len(times_s) - 1, JUDGED_ROWS)
    rows = np.flatnonzero(np.isfinite(times_s) & ~(times_s > np.partition(times_s, last)[last]))
    log = pd.DataFrame({role: column.codes[rows] for role, column in roles.items()} | {"time": times_s[rows]})
    log = log.assign(ap=log["receiver" if "receiver" in roles else "bssid"], stream=group_numbers(log, STREAM_ROLES))
    return _by_times(log.sort_values(["stream", "time"], kind="stable"), "receiver" in roles)


def _by_times(log: pd.DataFrame, has_receivers: bool) -> tuple[ScanRule, float | None]:
    """`log` has a row per reading, ordered by its `stream` and its `time` in seconds, with codes for its cells."""
    once = log.drop_duplicates(log.columns.intersection(["stream", "time", "x", "y", "ap", "rssi"]))
    repeats = len(once) / max(
        1, len(once.drop_duplicates(once.columns.intersection(["stream", "time", "x", "y", "ap"])))
    )
    if repeats > 4 / 3 and not (log["time"] % 60).any():  # times in whole minutes
        return "pause", None
    again_s = log.groupby(["stream", "ap"])["time"].diff().median()  # until the same AP is heard again
    is_new = (log["time"].diff() != 0) | (log["stream"].diff() != 0)
    if repeats > (1 if has_receivers else MOST_REPEATS) or (is_new.mean() > 0.8 and again_s < QUICKEST_SCAN_S):
        return "window", INSTANT_S
    gaps_s, stand_alone = np.diff(log["time"][is_new]), is_new.mean() > 0.8 and (has_receivers or len(log) >= 20)
    if not stand_alone and not _are_pieces(is_new.cumsum().to_numpy() - 1, log["ap"].to_numpy(np.int64), gaps_s):
        return "time", None
    # Receivers that report in turn leave no pause between one round and the next.
    is_steady = log["ap"].nunique() == 1 or gaps_s[gaps_s > again_s / 2].sum() < gaps_s[gaps_s > 0].sum() / 2
    return (
        ("window", max(INSTANT_S, float(round(again_s))))
        if has_receivers and is_steady and again_s > 0
        else ("pause", None)
    )


def _are_pieces(groups: np.ndarray, aps: np.ndarray, gaps_s: np.ndarray) -> bool:
    """Whether rows that share a time are often only part of a scan: the next group is close, and has other APs."""
    heard = groups * (width := aps.max(initial=0) + 1) + aps
    shares_an_ap = np.bincount(groups[np.isin(heard + width, heard)], minlength=len(gaps_s) + 1)[:-1] > 0
    # Times in whole seconds cut a scan at the next second. Pauses tell that from a scan every second.
    has_pauses = len(gaps_s) >= 5 and (gaps_s > INSTANT_S).mean() > 0.25
    is_close = (gaps_s > 0) & (gaps_s <= INSTANT_S * (1 if has_pauses else 0.5))
    return bool((is_close & ~shares_an_ap).sum() > 0.3 * len(gaps_s))
