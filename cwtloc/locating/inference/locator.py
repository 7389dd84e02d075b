"""Locating scans with a model file."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from cwtloc.errors import UserError
from cwtloc.files import atomic_path
from cwtloc.locating.inference.familiarity import Losses, losses
from cwtloc.locating.inference.model_file import INPUT, ModelFile, check_destination, open_model
from cwtloc.runtime import Arrays, in_threads, joined
from cwtloc.survey.identifiers import canonical_identifier
from cwtloc.survey.places import ANSWER_OUTPUTS, NAMES
from cwtloc.survey.scan import clean_readings, fresh_readings
from cwtloc.survey.survey import Survey
from cwtloc.text import counted, listed

SCANS_PER_PASS = 8  # the quickest on small and large sites, since more overflow a processor's cache
SCANS_PER_BATCH = 64  # for one thread at a time
ANOTHER_SITE_SHARE = 0.5


@dataclass(frozen=True)
class Fix:
    """Where a scan was taken, in the survey's own labels and coordinates.

    What the model does not know is None, and so is every place when `status` is `unknown`.

    Attributes:
        confidence: The chance that the finest label given (point, room or floor) is right. It allows
            for being somewhere never surveyed.
        radius_m: The true position is within this distance nine times in ten.
        known_access_points, new_access_points: How many heard APs the survey had, and did not have.
        probabilities: (places,) one for each row of `Locator.places.table`.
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
    probabilities: np.ndarray | None = field(default=None, repr=False, compare=False)
    label_probabilities: np.ndarray | None = field(default=None, repr=False, compare=False)
    floor_probabilities: np.ndarray | None = field(default=None, repr=False, compare=False)


@dataclass(frozen=True)
class Located:
    """The answers for a whole survey.

    Attributes:
        guesses: A row per scan with the model's best guess, whatever its `status`.
    """

    guesses: pd.DataFrame
    new_access_points: list[str]
    losses: Losses
    is_one_place: bool = False  # so that `unknown` is an ordinary answer

    @property
    def gone(self) -> dict[str, list[str]]:
        """APs that the survey relied on and no scan heard, each with the areas to survey again."""
        return {} if self.losses.everywhere else self.losses.gone

    def answers(self) -> pd.DataFrame:
        """`guesses`, emptied where the status is `unknown`."""
        known = self.guesses["status"] == "ok"
        answers = self.guesses.where(known)
        return answers.assign(confidence=answers["confidence"].fillna(0), status=self.guesses["status"])

    def changes(self, survey: Survey) -> Iterator[str]:
        """How the scans differ from the survey that the model learnt, in sentences."""
        unknown, new = int((self.guesses["status"] == "unknown").sum()), self.new_access_points
        if new:
            yield f"Ignored {counted(len(new), 'new access point')} that the model does not know: {listed(new, 3)}."
        if unknown > ANOTHER_SITE_SHARE * len(survey) and survey.heard_access_points() and not self.is_one_place:
            yield (
                f"Unknown: {unknown:,} of {counted(len(survey), 'scan')}, for sharing too little with the survey. "
                f"{survey.name} seems to come from another site, or to name its access points differently."
            )
            return
        if unknown:
            yield f"Unknown: {unknown:,} of {counted(len(survey), 'scan')}, for being empty or too unlike the survey."
        if self.losses.everywhere:
            yield (
                f"These scans never hear {counted(len(self.losses.gone), 'access point')} that the survey relied on "
                "all over the site. Their device may hear only one band; if others miss them too, survey again."
            )
        if self.gone:
            areas = sorted({area for relying in self.gone.values() for area in relying})
            lost, verb = counted(len(self.gone), "access point"), "have" if len(self.gone) > 1 else "has"
            yield f"{lost} that the survey relied on {verb} gone: {listed(self.gone, 20)}."
            yield f"Survey these again: {listed(areas, 20)}." if areas else "Enough others remain everywhere."


class Locator:
    """A loaded model. It is safe to share between threads.

    >>> Locator.load("home.onnx").locate({"aa:bb:cc:dd:ee:ff": -61, ...}).room
    'kitchen'
    """

    def __init__(self, model: ModelFile) -> None:
        self._session, self.metadata, self.places = model.session, model.metadata, model.places
        self.content = model.content
        # A model may name an AP by a MAC and an SSID. Where two of its names hold one MAC, the first is heard.
        self._columns: dict[str, int] = {}
        for column, name in enumerate(self.metadata.access_points):
            identifier = canonical_identifier(name)
            self._columns[f"{name} #{column}" if identifier in self._columns else identifier] = column
        self.access_points: tuple[str, ...] = tuple(self._columns)
        self._outputs = [output.name for output in self._session.get_outputs()]
        names = self.places.table.reindex(columns=list(NAMES)).astype(object)
        self._names: list[dict[str, Any]] = names.where(names.notna(), None).to_dict("records")
        self.rooms: list[str] = sorted({names["room"] for names in self._names} - {None})
        self._place_of_label = np.unique(self.places.labels, return_index=True)[1]

    @classmethod
    def load(cls, path: str | os.PathLike[str], threads: int = 1) -> Self:
        """Open a model file. `threads` is how many each answer may use."""
        return cls(open_model(Path(path), threads))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file, whole or not at all."""
        check_destination(Path(path))
        with atomic_path(Path(path), private=True) as scratch:
            scratch.write_bytes(self.content)

    def locate(self, scan: Mapping[str, float], ages_s: Mapping[str, float] | None = None) -> Fix:
        """Locate one scan, given as `{identifier: dBm}` for the APs that it heard.

        Args:
            ages_s: `{identifier: seconds}` since each was heard, if the scanner tells.
        """
        return self.locate_each([scan], [ages_s])[0]

    def locate_each(
        self, scans: Sequence[Mapping[str, float]], ages_s: Sequence[Mapping[str, float] | None] | None = None
    ) -> list[Fix]:
        """What `locate` gives for each scan, with less overhead for each."""
        if len(scans) > SCANS_PER_BATCH:  # so that the table below stays small
            middle, ages_s = len(scans) // 2, ages_s or [None] * len(scans)
            return self.locate_each(scans[:middle], ages_s[:middle]) + self.locate_each(scans[middle:], ages_s[middle:])
        cleaned = [
            fresh_readings(clean_readings(scan), ages, self.metadata.max_age_s)
            for scan, ages in zip(scans, ages_s or [None] * len(scans), strict=True)
        ]
        rssi = np.full((len(cleaned), len(self._columns)), np.nan, np.float32)
        for row, readings in zip(rssi, cleaned, strict=True):
            known = {self._columns[name]: dbm for name, dbm in readings.items() if name in self._columns}
            row[list(known)] = list(known.values())
        outputs = self._run(rssi, np.array([len(each) for each in cleaned])) if cleaned else {}
        return [self.fix_of({name: values[row] for name, values in outputs.items()}) for row in range(len(cleaned))]

    def batches(self, survey: Survey) -> Iterator[Arrays]:
        """The model file's outputs for a survey's scans, a few at a time."""
        if not isinstance(survey, Survey):
            raise UserError("This takes a Survey: make one with cwtloc.read(scans, model=locator).")
        survey = survey.fresh(self.metadata.max_age_s)
        heard, counts = survey.heard_of(self.access_points), survey.heard.counts()
        parts = (slice(start, start + SCANS_PER_BATCH) for start in range(0, len(heard), SCANS_PER_BATCH))
        return in_threads(lambda rows: self._run(heard.take(rows).dense(), counts[rows]), parts)

    def locate_all(self, survey: Survey) -> Located:
        """Locate every scan of a survey, matching APs by identifier."""
        batches = self.batches(survey)
        return self.located(
            survey, joined([{name: batch[name] for name in (*ANSWER_OUTPUTS, "ok")} for batch in batches])
        )

    def located(self, survey: Survey, outputs: Arrays) -> Located:
        """The answers for a survey, from the outputs that `batches` gave for it."""
        heard = survey.heard_access_points()
        relied = [[self.access_points[column] for column in columns] for columns in self.metadata.relied_on]
        new = [name for name in heard if name not in self._columns]
        lost = losses(relied, self.places, outputs["place"][outputs["ok"]], set(heard), len(new))
        return Located(self.places.answers(outputs), new, lost, len(self.places) == 1)

    def label_names(self, label: int) -> dict[str, Any]:
        """The room, point, floor and building behind an entry of `Fix.label_probabilities`."""
        return self._names[self._place_of_label[label]]

    def _run(self, rssi: np.ndarray, counts: np.ndarray) -> Arrays:
        """The one path to an answer. `counts` is (scans,) how many APs each heard, new ones included."""
        starts = range(0, len(rssi), SCANS_PER_PASS)
        passes = [self._session.run(None, {INPUT: rssi[start : start + SCANS_PER_PASS]}) for start in starts]
        outputs = joined([dict(zip(self._outputs, each, strict=True)) for each in passes])
        return self.metadata.familiarity.judge(outputs, rssi, counts)

    def fix_of(self, outputs: Arrays) -> Fix:
        """From one scan's row of each output."""
        known, new = int(outputs["known"]), int(outputs["new"])
        if not outputs["ok"]:
            return Fix(known_access_points=known, new_access_points=new)
        place = int(outputs["place"])
        x = y = radius_m = None
        if self.places.has_position[place]:
            x, y = self.places.frame.from_metres(outputs["position"]).tolist()
            radius_m = float(outputs["radius_m"])
        return Fix(
            "ok",
            **self._names[place],
            x=x,
            y=y,
            confidence=float(outputs["confidence"]),
            radius_m=radius_m,
            known_access_points=known,
            new_access_points=new,
            probabilities=outputs["probabilities"],
            label_probabilities=outputs["label_probabilities"],
            floor_probabilities=outputs["level_probabilities"],
        )
