"""Locating scans with a model file."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from cwtloc.inference.familiarity import Familiarity, gone_access_points
from cwtloc.inference.model_file import INPUT, ModelFile, open_model
from cwtloc.inference.places import NAMES
from cwtloc.scan import clean_readings
from cwtloc.survey.survey import Survey

SCANS_PER_BATCH = 4  # the neighbour vote's working memory grows with the batch
SCANS_PER_CHUNK = 2048
_ANSWER_OUTPUTS = ("place", "position", "confidence", "radius_m")


@dataclass(frozen=True)
class Fix:
    """Where a scan was taken, in the survey's own labels and coordinates.

    What the model does not know is None, and so is every place when `status` is `unknown`.

    Attributes:
        confidence: The probability that the finest label given (point, room or floor) is right.
        radius_m: The true position is within this distance nine times in ten.
        known_access_points, new_access_points: How many heard APs the survey had, and did not have.
    """

    status: str = "unknown"
    room: str | None = None
    point: str | None = None
    x: float | None = None
    y: float | None = None
    floor: str | None = None
    building: str | None = None
    confidence: float = 0.0
    radius_m: float | None = None
    known_access_points: int = 0
    new_access_points: int = 0
    label_probabilities: np.ndarray | None = field(default=None, repr=False, compare=False)
    level_probabilities: np.ndarray | None = field(default=None, repr=False, compare=False)


@dataclass(frozen=True)
class Located:
    """The answers for a whole survey.

    Attributes:
        guesses: A row per scan with the model's best guess, whatever its `status`.
        gone: APs that the survey relied on and no scan heard, each with the areas to survey again.
    """

    guesses: pd.DataFrame
    new_access_points: list[str]
    gone: dict[str, list[str]]

    def answers(self) -> pd.DataFrame:
        """`guesses`, emptied where the status is `unknown`."""
        known = self.guesses["status"] == "ok"
        answers = self.guesses.where(known)
        return answers.assign(confidence=answers["confidence"].fillna(0), status=self.guesses["status"])


class Locator:
    """A loaded model. It is safe to share between threads.

    >>> Locator.load("home.onnx").locate({"aa:bb:cc:dd:ee:ff": -61, ...}).room
    'kitchen'
    """

    def __init__(self, model: ModelFile) -> None:
        self._session, self.metadata, self.places = model.session, model.metadata, model.places
        self.access_points: tuple[str, ...] = tuple(self.metadata["access_points"])
        self._columns = {name: column for column, name in enumerate(self.access_points)}
        self._familiarity = Familiarity(**self.metadata["familiarity"])
        available = {output.name for output in self._session.get_outputs()}
        self._outputs = [*_ANSWER_OUTPUTS, *({"distance"} & available)]
        self._all_outputs = [*self._outputs, "label_probabilities", "level_probabilities"]
        names = self.places.table.reindex(columns=list(NAMES)).astype(object)
        self._names: list[dict[str, Any]] = names.where(names.notna(), None).to_dict("records")
        self.rooms: list[str] = sorted({names["room"] for names in self._names} - {None})
        self._place_of_label = np.unique(self.places.labels, return_index=True)[1]

    @classmethod
    def load(cls, path: str | os.PathLike[str], threads: int = 1) -> Self:
        return cls(open_model(Path(path), threads))

    def locate(self, scan: Mapping[str, float]) -> Fix:
        """Locate one scan, given as `{identifier: dBm}` for the APs that it heard."""
        return self.locate_each([scan])[0]

    def locate_each(self, scans: Sequence[Mapping[str, float]]) -> list[Fix]:
        """What `locate` gives for each scan, with less overhead for each."""
        fixes = []
        for start in range(0, len(scans), SCANS_PER_BATCH):
            heard = [clean_readings(scan) for scan in scans[start : start + SCANS_PER_BATCH]]
            known = [[name for name in readings if name in self._columns] for readings in heard]
            rssi = np.full((len(heard), len(self._columns)), np.nan, np.float32)
            for row, names in enumerate(known):
                rssi[row, [self._columns[name] for name in names]] = [heard[row][name] for name in names]
            outputs = self._run(rssi, self._all_outputs)
            fixes += [
                self._fix(outputs, row, len(names), len(heard[row]) - len(names)) for row, names in enumerate(known)
            ]
        return fixes

    def locate_all(self, survey: Survey) -> Located:
        """Locate every scan of a survey, matching APs by identifier."""
        batches, known_counts = [], []
        for rssi in self._batches(survey):
            batches.append(self._run(rssi, self._outputs))
            known_counts.append((~np.isnan(rssi)).sum(axis=1))
        outputs = {name: np.concatenate([batch[name] for batch in batches]) for name in self._outputs}
        known = np.concatenate(known_counts)
        ok = self._familiarity.accepts(known, survey.heard.counts() - known, outputs.get("distance", 0))
        heard = survey.heard_access_points()
        return Located(
            self.places.answers(outputs).assign(status=np.where(ok, "ok", "unknown")),
            [name for name in heard if name not in self._columns],
            gone_access_points(self.metadata, self.places, outputs["place"][ok], set(heard)),
        )

    def fixes(self, survey: Survey) -> Iterator[Fix]:
        """What `locate` gives for each scan of a survey, in order."""
        heard = iter(survey.heard.counts().tolist())
        for rssi in self._batches(survey):
            outputs = self._run(rssi, self._all_outputs)
            for row, known in enumerate((~np.isnan(rssi)).sum(axis=1).tolist()):
                yield self._fix(outputs, row, known, next(heard) - known)

    def label_names(self, label: int) -> dict[str, Any]:
        """The room, point, floor and building behind an entry of `Fix.label_probabilities`."""
        return self._names[self._place_of_label[label]]

    def _batches(self, survey: Survey) -> Iterator[np.ndarray]:
        for start in range(0, len(survey), SCANS_PER_CHUNK):
            chunk = survey.readings(self.access_points, slice(start, start + SCANS_PER_CHUNK))
            for offset in range(0, len(chunk), SCANS_PER_BATCH):
                yield chunk[offset : offset + SCANS_PER_BATCH]

    def _run(self, rssi: np.ndarray, names: list[str]) -> dict[str, np.ndarray]:
        return dict(zip(names, self._session.run(names, {INPUT: rssi}), strict=True))

    def _fix(self, outputs: dict[str, np.ndarray], row: int, known: int, new: int) -> Fix:
        if not self._familiarity.accepts(known, new, float(outputs["distance"][row]) if "distance" in outputs else 0):
            return Fix(known_access_points=known, new_access_points=new)
        place = outputs["place"][row]
        x = y = radius_m = None
        if self.places.has_position[place]:
            x, y = self.places.frame.from_metres(outputs["position"][row]).tolist()
            radius_m = float(outputs["radius_m"][row])
        return Fix(
            "ok",
            **self._names[place],
            x=x,
            y=y,
            confidence=float(outputs["confidence"][row]),
            radius_m=radius_m,
            known_access_points=known,
            new_access_points=new,
            label_probabilities=outputs["label_probabilities"][row],
            level_probabilities=outputs["level_probabilities"][row],
        )
