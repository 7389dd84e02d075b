"""The Survey type."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd

from cwtloc.survey.frame import Frame
from cwtloc.survey.readings import Readings
from cwtloc.survey.walkable import Walkable

TEXT_LABELS = ("room", "point", "floor", "building", "device", "visit")
NUMBER_LABELS = ("x", "y", "time")
VISIT_START = "visit_start"  # the label by which a subset remembers its visits
TYPED_TIME = "typed_time"  # the time as its file spells it, kept for `predict` to copy
STEP_LABELS = ("steps_east", "steps_north")  # where a log's steps have led: see steps.py
IMPUTED = "has_imputed_readings"  # upkeep gave the scan readings from another
VISIT_GAP_S = 30 * 60
REAL_CLOCK_S = 1e8  # smaller times count from the start of a walk, not from 1970
# Stored runs hold the hash of a survey's full table. Past these sizes that would be slow, so only readings are hashed.
DENSE_DIGEST_APS, DENSE_DIGEST_CELLS = 5_000, 500_000_000
CELLS_PER_CHUNK = 4_000_000


@dataclass(frozen=True, eq=False, init=False)
class Survey:
    """Scans and what is known about each.

    Make one from `rssi`, which is (scans, access_points) in dBm with NaN where unheard, or from `Readings`.

    Attributes:
        heard: The readings.
        access_points: One identifier per column.
        labels: A row per scan, with any of `TEXT_LABELS` (text) and `NUMBER_LABELS` (`time` is in
            seconds). Public sets add `part`: the publisher's train, validation or test.
        degrees: `x` is longitude and `y` is latitude, instead of both being lengths.
        metres_per_unit: The length of 1 in `x` and `y`. None if nobody said, which counts as metres.
        plan: Walls, room outlines and AP positions for drawing, in the survey's coordinates.
        walkable: Where one can walk, for the floors where that is known.
        notes: What the reader has to tell about the file.
        bluetooth: Bluetooth readings were read too, so a model of it needs them.
        reading: The options that it was read with, for its model to remember.
    """

    heard: Readings
    access_points: tuple[str, ...]
    labels: pd.DataFrame
    name: str
    simulated: bool
    degrees: bool
    plan: dict[str, Any] | None
    notes: tuple[str, ...]
    bluetooth: bool
    metres_per_unit: float | None
    reading: dict[str, Any]
    walkable: tuple[Walkable, ...]

    def __init__(
        self,
        rssi: np.ndarray | Readings | None = None,
        access_points: Iterable[str] = (),
        labels: pd.DataFrame | None = None,
        name: str = "survey",
        simulated: bool = False,
        degrees: bool = False,
        plan: dict[str, Any] | None = None,
        notes: tuple[str, ...] = (),
        *,
        bluetooth: bool = False,
        metres_per_unit: float | None = None,
        reading: dict[str, Any] | None = None,
        walkable: tuple[Walkable, ...] = (),
        heard: Readings | None = None,
    ) -> None:
        # `replace(survey, rssi=…)` passes the old `heard` too, so `rssi` wins.
        if rssi is not None:
            heard = rssi if isinstance(rssi, Readings) else Readings.from_dense(rssi)
        if heard is None:
            raise TypeError("A Survey needs `rssi` or `heard`.")
        access_points = tuple(access_points)
        labels = pd.DataFrame(index=range(len(heard))) if labels is None else labels
        if (len(heard), heard.width) != (len(labels), len(access_points)):
            raise ValueError(
                f"rssi has shape {(len(heard), heard.width)}, but there are {len(labels)} rows of labels "
                f"and {len(access_points)} access points."
            )
        labels = labels.reset_index(drop=True)
        if not (filled := labels.notna().to_numpy().any(axis=0)).all():
            labels = labels.loc[:, filled]
        if untyped := [label for label, dtype in labels.dtypes.items() if label in TEXT_LABELS and dtype != "str"]:
            labels = labels.astype(dict.fromkeys(untyped, "str"))
        vars(self).update(heard=heard, access_points=access_points, labels=labels, name=name)
        vars(self).update(simulated=simulated, degrees=degrees, plan=plan, notes=notes, bluetooth=bluetooth)
        vars(self).update(metres_per_unit=metres_per_unit, reading=reading or {}, walkable=walkable)

    @property
    def rssi(self) -> np.ndarray:
        """(scans, access_points) float32 dBm, NaN where unheard. Built at each use, and read-only."""
        rssi = self.heard.dense()
        rssi.flags.writeable = False
        return rssi

    def __len__(self) -> int:
        return len(self.labels)

    def has(self, *names: str) -> bool:
        """Whether it has all of these labels."""
        return all(name in self.labels for name in names)

    def has_clock(self) -> bool:
        """Whether its times are dates, and not only an order or a time of day."""
        return self.has("time") and self.labels["time"].max() > REAL_CLOCK_S

    def take(self, rows: np.ndarray | slice) -> Self:
        """The scans that an index array, a mask or a slice picks. They keep their visits."""
        labels = self.labels
        if self.has("time") and _lack_visits(labels).any():
            # The times of official test scans must not join training scans into one visit.
            parts = self.groups("part")
            within = parts == parts[rows][0] if len(np.unique(parts[rows])) == 1 else np.ones(len(self), bool)
            labels = labels.assign(**{VISIT_START: _visit_starts(labels[within])})
        return replace(self, heard=self.heard.take(rows), labels=labels.iloc[rows])

    def fresh(self, max_age_s: float | None) -> Self:
        """Without the readings that are more than `max_age_s` older than their scan's freshest. Unknown ages stay."""
        if max_age_s is None or self.heard.ages_s is None:
            return self
        return replace(self, heard=self.heard.fresh(max_age_s))

    def heard_of(self, access_points: Sequence[str]) -> Readings:
        """The readings of these APs, matched by identifier, with their order as the columns."""
        return self.heard.renumbered(self._columns_among(access_points), len(access_points))

    def readings(self, access_points: Sequence[str], rows: slice = slice(None)) -> np.ndarray:
        """(scans, len(access_points)) dBm, matched by identifier; NaN for APs this survey lacks."""
        return self.heard.take(rows).renumbered(self._columns_among(access_points), len(access_points)).dense()

    def _columns_among(self, access_points: Sequence[str]) -> np.ndarray:
        columns = {name: column for column, name in enumerate(access_points)}
        if len(columns) < len(access_points):
            raise ValueError("An access point is named twice.")
        return np.array([columns.get(name, -1) for name in self.access_points], np.int32)

    def heard_access_points(self) -> list[str]:
        """Those that at least one scan heard."""
        counts = np.bincount(self.heard.columns, minlength=self.heard.width)
        return [self.access_points[column] for column in np.flatnonzero(counts)]

    def coordinates(self) -> np.ndarray:
        """(scans, 2) x and y in the survey's own units, NaN where unknown."""
        return self.labels.reindex(columns=["x", "y"]).to_numpy(dtype=float)

    def frame(self) -> Frame:
        """The way between its coordinates and metres."""
        return Frame.around(self.coordinates(), self.degrees, self.metres_per_unit or 1.0)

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
        labels = self.labels.reindex(columns=["visit", "device"])
        labels["start"] = _visit_starts(self.labels).where(labels["visit"].isna())
        return group_numbers(labels, list(labels))

    def time_order(self) -> np.ndarray:
        """Row numbers from the first scan to the last; file order where there are no times."""
        if not self.has("time"):
            return np.arange(len(self))
        return np.argsort(self.labels["time"].to_numpy(), kind="stable")

    def scan_identities(self) -> np.ndarray:
        """(scans,) equal numbers for scans with identical readings."""
        pairs = np.column_stack([self.heard.columns, self.heard.dbm.view(np.int32)])
        digests = [hashlib.sha1(pairs[start:end].tobytes()).digest() for start, end in pairwise(self.heard.starts)]
        return pd.factorize(np.array(digests, dtype=object))[0]

    def digest(self) -> str:
        """A hash of the readings and labels that ignores the order of columns."""
        names = sorted(self.access_points)
        labels = self.labels.drop(columns=[VISIT_START, TYPED_TIME, *STEP_LABELS], errors="ignore").sort_index(
            axis="columns"
        )
        digest = hashlib.sha256(repr((names, self.degrees, labels.to_csv(index=False, lineterminator="\n"))).encode())
        if self.metres_per_unit not in (None, 1):
            digest.update(repr(self.metres_per_unit).encode())
        heard = self.heard_of(names)
        if heard.ages_s is None and len(names) <= DENSE_DIGEST_APS and len(self) * len(names) <= DENSE_DIGEST_CELLS:
            step = CELLS_PER_CHUNK // max(1, len(names))
            for start in range(0, len(self), step):
                digest.update(np.nan_to_num(heard.take(slice(start, start + step)).dense(), nan=1.0, copy=False).data)
        else:
            ages_s = [] if heard.ages_s is None else [np.nan_to_num(heard.ages_s, nan=-np.inf)]
            for values in (heard.starts, heard.columns, heard.dbm, *ages_s):
                digest.update(values.tobytes())
        return digest.hexdigest()[:16]


def _lack_visits(labels: pd.DataFrame) -> pd.Series:
    return labels.reindex(columns=["visit", VISIT_START]).isna().all(axis="columns")


def _visit_starts(labels: pd.DataFrame) -> pd.Series:
    """(scans,) when each scan's visit began, for scans with no `visit` label."""
    clock = labels.reindex(columns=["device", "time", VISIT_START])
    untold = clock[_lack_visits(labels)].sort_values("time", kind="stable")
    pauses = untold.groupby("device", dropna=False)["time"].diff()
    gaps = pauses > VISIT_GAP_S
    if len(gaps) >= 10 and gaps.mean() > 0.8:
        gaps[:] = False  # a visit for every scan means that the times are not in seconds
    starts = untold["time"].where(gaps | pauses.isna()).groupby(untold["device"], dropna=False).ffill()
    return clock[VISIT_START].fillna(starts)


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
    index = pd.Index(access_points, dtype=object)
    parts = [survey.heard.renumbered(index.get_indexer(list(survey.access_points)), len(index)) for survey in surveys]
    return replace(
        surveys[0],
        heard=Readings.stacked(parts),
        access_points=tuple(access_points),
        labels=pd.concat([survey.labels for survey in surveys]),
        degrees=any(survey.degrees for survey in surveys),
        notes=tuple(note for survey in surveys for note in survey.notes),
    )
