"""Logs of walks: Microsoft's traces, and GetSensorData's. Both mark some positions, and scans lie between them."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import IO, Self

import numpy as np
import pandas as pd

from cwtloc.readers.damage import Damage, skipped_note
from cwtloc.readers.formats.steps import walked
from cwtloc.readers.options import ReadOptions
from cwtloc.readers.plan import Plan
from cwtloc.readers.rows import NoScansError, ReadingRows, SurveyFile
from cwtloc.survey.survey import STEP_LABELS, TYPED_TIME

_NEEDED, _OPTIONAL = ("time", "dbm", "x", "y"), ("heard",)  # the fields that are numbers
_SENSOR_WIFI = re.compile(r"WIFI;([^;]*);([^;]*);(.*);([^;]*:[^;]*);(?:\d+;)?(-\d+|0);?")  # older logs lack the MHz
_SENSOR_MARK = re.compile(r"POSI;([^;]*);[^;]*;([^;]*);([^;]*);([^;]*);([^;]*);?")


@dataclass(frozen=True, eq=False)
class _Lines:
    """The whole lines of one kind, as an array for each field."""

    fields: dict[str, np.ndarray]
    damage: list[Damage]

    @classmethod
    def of(cls, lines: dict[int, Sequence[str]], names: Sequence[str]) -> Self:
        """From each line's number and its cells."""
        whole = {number: cells for number, cells in lines.items() if len(cells) == len(names)}
        columns = np.array(list(whole.values()), object).reshape(-1, len(names)).T
        fields = {
            name: _numbers(column) if name in _NEEDED + _OPTIONAL else column
            for name, column in zip(names, columns, strict=True)
        }
        sound = np.isfinite([fields[name] for name in _NEEDED if name in fields]).all(axis=0)
        damaged = lines.keys() - set(np.array(list(whole), int)[sound].tolist())
        damage = [Damage(number, " is cut short or garbled", "correct it") for number in damaged]
        return cls({name: column[sound] for name, column in fields.items()}, damage)


def _numbers(cells: np.ndarray) -> np.ndarray:
    try:
        return cells.astype(float)
    except ValueError:
        return pd.to_numeric(cells, errors="coerce")


def read_trace(file: IO[str], source: str, options: ReadOptions) -> list[SurveyFile]:
    """Times are Unix milliseconds, and positions metres."""
    lines = list(file)
    header = dict(re.findall(r"(\w+):([^\t\r\n]*)", "".join(line for line in lines if line[0] == "#")))
    wanted = {number: line.rstrip().split("\t") for number, line in enumerate(lines, 1) if "\tTYPE_W" in line}
    wifi, marks = (
        _Lines.of({number: cells for number, cells in wanted.items() if kind in cells}, names)
        for kind, names in (
            ("TYPE_WIFI", ("time", "type", "ssid", "bssid", "dbm", "mhz", "heard")),
            ("TYPE_WAYPOINT", ("time", "type", "x", "y")),
        )
    )
    rows = _walk(source, wifi, marks, 1000, options, f"{header.get('Brand', '')} {header.get('Model', '')}")
    ages_s = ((wifi.fields["time"] - wifi.fields["heard"]) / 1000).clip(-1e9, 1e9).astype(np.float32)
    labels = rows.labels.assign(floor=header.get("FloorName", "").strip() or None)
    kinds = ("\tTYPE_ACCELEROMETER\t", "\tTYPE_ROTATION_VECTOR\t")
    sensors = (
        _samples([line for line in lines if kind in line], "\t", (0, 2, 3, 4)) / [1000, 1, 1, 1] for kind in kinds
    )
    labels = _with_steps(labels, *sensors)
    notes = skipped_note(source, wifi.damage + marks.damage, len(lines), "line")
    rows = replace(rows, labels=labels, ages_s=ages_s, metres_per_unit=1.0)
    return [SurveyFile.of(rows, source, Plan("a trace of a walk", scans="time"), options, notes)]


def read_sensor_log(file: IO[str], source: str, options: ReadOptions) -> list[SurveyFile]:
    """Times are seconds into the walk, and positions degrees."""
    lines = list(file)

    def of_kind(pattern: re.Pattern[str], *names: str) -> _Lines:
        kind = pattern.pattern[: len("WIFI;")]
        found = {
            number: pattern.fullmatch(line.strip()) for number, line in enumerate(lines, 1) if line.startswith(kind)
        }
        return _Lines.of({number: match.groups() if match else () for number, match in found.items()}, names)

    wifi = of_kind(_SENSOR_WIFI, "time", "heard", "ssid", "bssid", "dbm")
    marks = of_kind(_SENSOR_MARK, "time", "y", "x", "floor", "building")
    filled = (marks.fields["x"] != 0) | (marks.fields["y"] != 0)  # the app writes zeros, for the surveyor to replace
    marks = replace(marks, fields={name: values[filled] for name, values in marks.fields.items()})
    phone = re.search(r"(?m)^% *Phone: *(.*)", "".join(line for line in lines if line[0] == "%"))
    rows = _walk(source, wifi, marks, 1, options, phone[1] if phone else "")
    heard = pd.Series(wifi.fields["heard"])  # on another clock than the scan's, so ages count from the freshest
    ages_s = (heard.groupby(rows.scans).transform("max") - heard).to_numpy(np.float32)
    notes = skipped_note(source, wifi.damage + marks.damage, len(lines), "line")
    degrees = bool((np.abs(marks.fields["x"]) <= 180).all() and (np.abs(marks.fields["y"]) <= 90).all())
    acceleration = _samples([line for line in lines if line.startswith("ACCE;")], ";", (1, 3, 4, 5))
    rotation = _samples([line for line in lines if line.startswith("AHRS;")], ";", (1, 6, 7, 8))
    rows = replace(
        rows,
        labels=_with_steps(rows.labels, acceleration, rotation),
        ages_s=ages_s,
        degrees=degrees and bool(filled.any()),
    )
    return [SurveyFile.of(rows, source, Plan("a GetSensorData log", scans="time"), options, notes)]


def _samples(lines: list[str], separator: str, columns: tuple[int, ...]) -> np.ndarray:
    """(samples, 4) a sensor's times and axes. One lost sample of fifty a second needs no note."""
    if not lines:
        return np.empty((0, len(columns)))
    try:
        return np.loadtxt(lines, delimiter=separator, usecols=columns, ndmin=2)
    except ValueError:
        with warnings.catch_warnings(action="ignore"):
            return np.genfromtxt(lines, delimiter=separator, usecols=columns, invalid_raise=False).reshape(-1, 4)


def _with_steps(labels: pd.DataFrame, acceleration: np.ndarray, rotation: np.ndarray) -> pd.DataFrame:
    path = walked(labels["time"].to_numpy(), acceleration, rotation)
    return labels.assign(**dict(zip(STEP_LABELS, (path.real, path.imag + 0 * path.real), strict=True)))


def _walk(source: str, wifi: _Lines, marks: _Lines, per_second: int, options: ReadOptions, device: str) -> ReadingRows:
    """The WiFi lines that share a time are a scan, placed by that time between two marks."""
    if not len(wifi.fields["time"]):
        raise NoScansError(f"{source} is a walk without WiFi scans: record it again with WiFi on.")
    times, scans = np.unique(wifi.fields["time"], return_inverse=True)
    labels = pd.DataFrame({"device": device.strip() or None, "time": times / per_second})
    labels["visit"] = f"{PurePath(source).stem} at {times[0] // per_second:.0f}"  # names may repeat in other folders
    if options.has_model:
        labels[TYPED_TIME] = [f"{time:.15g}" for time in times]
    if len(order := marks.fields["time"].argsort()):
        marked = {name: values[order] for name, values in marks.fields.items()}
        for axis in "xy":
            labels[axis] = np.interp(times, marked["time"], marked[axis], np.nan, np.nan)
        nearest = np.interp(times, marked["time"], np.arange(len(order))).round().astype(int)
        for name in marked.keys() & {"floor", "building"}:
            labels[name] = pd.Series(marked[name][nearest], dtype="str").str.strip().where(labels["x"].notna())
    codes, names = pd.factorize(wifi.fields["bssid"])
    return ReadingRows(labels, names, scans, codes, wifi.fields["dbm"].astype(np.float32), ssids=wifi.fields["ssid"])
