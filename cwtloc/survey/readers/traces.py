"""Traces of walks, as Microsoft's Indoor Location Competition logs them."""

import re
from functools import cache
from pathlib import PurePath
from typing import IO

import numpy as np
import pandas as pd

from cwtloc.survey.readers.options import ReadOptions
from cwtloc.survey.readers.rows import NoScansError, ReadingRows, SurveyFile

# Each kind of line that is read, with its fields. Times are Unix milliseconds.
_FIELDS = {
    "TYPE_WIFI": ("time", "type", "ssid", "bssid", "dbm", "mhz", "last_seen"),
    "TYPE_WAYPOINT": ("time", "type", "x", "y"),
}
_NEEDED, _OPTIONAL = ("time", "dbm", "x", "y"), ("last_seen",)  # the fields that are numbers


def read_trace(file: IO[str], source: str, options: ReadOptions) -> list[SurveyFile]:
    """One walk. The WiFi lines that share a time are a scan, placed by that time between two waypoints."""
    lines = [line for line in file if "\tTYPE_W" in line or line[0] == "#"]
    header = dict(re.findall(r"(\w+):([^\t\r\n]*)", "".join(line for line in lines if line[0] == "#")))
    (wifi, bad_wifi), (marks, bad_marks) = (_table(lines, kind) for kind in _FIELDS)
    if not len(wifi["time"]):
        raise NoScansError(f"{source} is a trace without WiFi scans: record it again with WiFi on.")
    times, scans = np.unique(wifi["time"], return_inverse=True)
    labels: dict[str, object] = {
        "floor": header.get("FloorName", "").strip() or None,
        "device": f"{header.get('Brand', '')} {header.get('Model', '')}".strip() or None,
        "time": times / 1000,
        "visit": f"{PurePath(source).stem} at {times[0] // 1000:.0f}",  # names may repeat in other folders
    }
    if len(order := marks["time"].argsort()):
        labels |= {axis: np.interp(times, marks["time"][order], marks[axis][order], np.nan, np.nan) for axis in "xy"}
    codes, names = pd.factorize(wifi["bssid"])
    rows = ReadingRows(
        pd.DataFrame(labels),
        names,
        scans,
        codes,
        wifi["dbm"].astype(np.float32),
        ((wifi["time"] - wifi["last_seen"]) / 1000).astype(np.float32),
        banned=np.array(list(map(cache(options.excludes), wifi["ssid"]))) if options.exclude else None,
    )
    damaged = bad_wifi + bad_marks
    notes = [f"{source}: skipped {damaged:,} damaged WiFi or waypoint lines."] if damaged else []
    return [SurveyFile.of(rows, source, "a trace of a walk", options, notes)]


def _table(lines: list[str], kind: str) -> tuple[dict[str, np.ndarray], int]:
    """Each field of the whole lines of one kind, and how many other lines of that kind there are."""
    fields, mark = _FIELDS[kind], f"\t{kind}\t"
    lines = [line.rstrip() for line in lines if mark in line]
    whole = [line for line in lines if line.count("\t") == len(fields) - 1]
    cells = np.array("\t".join(whole).split("\t") if whole else [], object).reshape(-1, len(fields))
    table = {
        name: _numbers(column) if name in _NEEDED + _OPTIONAL else column
        for name, column in zip(fields, cells.T, strict=True)
    }
    sound = np.isfinite([table[name] for name in _NEEDED if name in table]).all(axis=0)
    return {name: column[sound] for name, column in table.items()}, len(lines) - int(sound.sum())


def _numbers(cells: np.ndarray) -> np.ndarray:
    try:
        return cells.astype(float)
    except ValueError:
        return pd.to_numeric(cells, errors="coerce")
