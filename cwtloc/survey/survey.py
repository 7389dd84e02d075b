"""The Survey type."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from cwtloc.survey.frame import Frame

TEXT_LABELS = ("room", "point", "floor", "building", "device", "visit")
NUMBER_LABELS = ("x", "y", "time")
VISIT_GAP_S = 30 * 60
REAL_CLOCK_S = 1e8  # smaller times count from the start of a walk, not from 1970


@dataclass(frozen=True, eq=False)
class Survey:
    """Scans and what is known about each.

    Attributes:
        rssi: (scans, access_points) float32, in dBm, NaN where unheard.
        access_points: One identifier per column of `rssi`.
        labels: A row per scan, with any of `TEXT_LABELS` (text) and `NUMBER_LABELS` (`time` is in
            seconds). Public sets add `part`: the publisher's train, validation or test.
        degrees: `x` is longitude and `y` is latitude, instead of both being metres.
        plan: Walls, room outlines and AP positions for drawing, in the survey's coordinates.
        notes: What the reader has to tell about the file.
    """

    rssi: np.ndarray
    access_points: tuple[str, ...]
    labels: pd.DataFrame
    name: str = "survey"
    simulated: bool = False
    degrees: bool = False
    plan: dict[str, Any] | None = None
    notes: tuple[str, ...] = field(default=())

    def __post_init__(self) -> None:
        if self.rssi.shape != (len(self.labels), len(self.access_points)):
            raise ValueError(
                f"rssi has shape {self.rssi.shape}, but there are {len(self.labels)} rows of labels "
                f"and {len(self.access_points)} access points."
            )
        labels = self.labels.reset_index(drop=True).dropna(axis="columns", how="all")
        labels = labels.astype({name: "str" for name in TEXT_LABELS if name in labels})
        object.__setattr__(self, "labels", labels)
        object.__setattr__(self, "rssi", self.rssi.astype(np.float32, copy=False))

    def __len__(self) -> int:
        return len(self.labels)

    def has(self, *names: str) -> bool:
        return all(name in self.labels for name in names)

    def has_clock(self) -> bool:
        return self.has("time") and self.labels["time"].max() > REAL_CLOCK_S

    def take(self, rows: np.ndarray) -> Self:
        """The scans that an index array or a mask picks."""
        return replace(self, rssi=self.rssi[rows], labels=self.labels.iloc[rows])

    def readings(self, access_points: Sequence[str], rows: slice = slice(None)) -> np.ndarray:
        """(scans, len(access_points)) dBm, matched by identifier; NaN for APs this survey lacks."""
        columns = pd.Index(self.access_points).get_indexer(list(access_points))
        if not self.access_points:
            return np.full((len(self.rssi[rows]), len(columns)), np.nan, np.float32)
        matched = np.ascontiguousarray(self.rssi[rows]).take(columns, axis=1)
        matched[:, columns < 0] = np.nan
        return matched

    def heard_access_points(self) -> list[str]:
        heard = ~np.isnan(self.rssi).all(axis=0)
        return [name for name, is_heard in zip(self.access_points, heard, strict=True) if is_heard]

    def coordinates(self) -> np.ndarray:
        """(scans, 2) x and y in the survey's own units, NaN where unknown."""
        return self.labels.reindex(columns=["x", "y"]).to_numpy(dtype=float)

    def frame(self) -> Frame:
        return Frame.around(self.coordinates(), self.degrees)

    def groups(self, *names: str) -> np.ndarray:
        """(scans,) a number per distinct combination of those of the named labels that exist."""
        return group_numbers(self.labels, names)

    def rooms(self) -> np.ndarray:
        """(scans,) room numbers. One name on two floors is two rooms."""
        return self.groups("building", "floor", "room")

    def spots(self) -> np.ndarray:
        """(scans,) a number per distinct place, as finely as the labels tell places apart."""
        return self.groups("building", "floor", "room", "point", "x", "y")

    def visits(self) -> np.ndarray:
        """(scans,) visit numbers: the `visit` label, or else a new device or a 30-minute gap."""
        labels = self.labels.reindex(columns=["visit", "device", "time"])
        untold = labels[labels["visit"].isna()].sort_values("time", kind="stable")
        gaps = untold.groupby("device", dropna=False)["time"].diff() > VISIT_GAP_S
        if len(gaps) >= 10 and gaps.mean() > 0.8:
            gaps[:] = False  # a visit for every scan means that the times are not in seconds
        labels["outing"] = gaps.groupby(untold["device"], dropna=False).cumsum()
        return group_numbers(labels, ["visit", "device", "outing"])

    def time_order(self) -> np.ndarray:
        """Row numbers from the first scan to the last; file order where there are no times."""
        if not self.has("time"):
            return np.arange(len(self))
        return np.argsort(self.labels["time"].to_numpy(), kind="stable")

    def scan_identities(self) -> np.ndarray:
        """(scans,) equal numbers for scans with identical readings."""
        digests = [hashlib.sha1(np.nan_to_num(row, nan=1.0).tobytes()).digest() for row in self.rssi]
        return pd.factorize(np.array(digests, dtype=object))[0]

    def digest(self) -> str:
        """A hash of the readings and labels that ignores the order of columns."""
        names = sorted(self.access_points)
        labels = self.labels.sort_index(axis="columns").to_csv(index=False, lineterminator="\n")
        digest = hashlib.sha256(repr((names, self.degrees, labels)).encode())
        digest.update(np.nan_to_num(self.readings(names), nan=1.0, copy=False).tobytes())
        return digest.hexdigest()[:16]


def group_numbers(table: pd.DataFrame, names: Sequence[str]) -> np.ndarray:
    """(rows,) a number per distinct combination of the named columns; missing is a value too."""
    present = [name for name in names if name in table]
    if not present:
        return np.zeros(len(table), dtype=np.int64)
    return table.groupby(present, dropna=False, sort=True).ngroup().to_numpy()


def merge(surveys: Sequence[Survey]) -> Survey:
    """The scans of all the surveys, in order, with APs matched by identifier."""
    if len(surveys) == 1:
        return surveys[0]
    access_points = sorted({name for survey in surveys for name in survey.access_points})
    rssi = np.empty((sum(map(len, surveys)), len(access_points)), np.float32)
    start = 0
    for survey in surveys:
        rssi[start : start + len(survey)] = survey.readings(access_points)
        start += len(survey)
    return replace(
        surveys[0],
        rssi=rssi,
        access_points=tuple(access_points),
        labels=pd.concat([survey.labels for survey in surveys]),
        degrees=any(survey.degrees for survey in surveys),
        notes=tuple(note for survey in surveys for note in survey.notes),
    )
