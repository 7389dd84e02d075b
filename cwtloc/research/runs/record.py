"""A run's folder. docs/training.md describes its files."""

import itertools
import json
import math
import re
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self
from zipfile import BadZipFile

import numpy as np
import pandas as pd
from pydantic import BaseModel

from cwtloc.errors import UserError
from cwtloc.files import atomic_path, csv_text, write_json
from cwtloc.locating.evaluation.predictions import finest_name, read_predictions
from cwtloc.locating.evaluation.scores import confusion_counts, per_class
from cwtloc.research.runs.migrations import migrated_record, was_capped

RECORD_FORMAT = 3
RECORD, METRICS, PREDICTIONS, SAMPLES = "record.json", "metrics.json", "predictions.csv", "samples.npz"
CONFIG, CHECKPOINT, MODEL = "config.yaml", "model.ckpt", "model.onnx"
CONFUSION, PER_CLASS, CHECKPOINTS = "confusion.csv", "per_class.csv", "checkpoints"
STARTED = "started.json"  # the identity of an unfinished run
LOGS = ("curves", "tensorboard")  # as conf/logger names them
SUPERSEDED, LOCK = "superseded", ".lock"
EXTERNAL = "external"  # in place of the code's hash


class SurveyFacts(BaseModel, frozen=True):
    """`draw` numbers the random draws of one hard case, which a report pools."""

    name: str
    simulated: bool
    degrees: bool
    access_points: int
    plan: dict[str, Any] | None
    notes: list[str]
    draw: int | None = None
    metres_per_unit: float = 1.0


class SplitFacts(BaseModel, frozen=True):
    name: str
    how: str
    optimistic: bool
    settings: dict[str, Any]


class Budget(BaseModel, frozen=True):
    """What fitting and answering took.

    Attributes:
        examples: The training scans, with their augmented copies.
        seconds_per_scan: For answering the test scans in batches, on the CPU.
        stored_bytes: The size of all that the estimators keep.
    """

    steps: int
    batch_size: int
    parameters: int
    examples: int
    seconds: float | None
    epochs: int | None = None
    precision: str | None = None
    seconds_per_scan: float | None = None
    stored_bytes: int | None = None


class MethodFacts(BaseModel, frozen=True):
    """What was run.

    Attributes:
        name: The preset, with any overrides of it in brackets.
        choices: The option taken in each config group, such as `{"wavelet": "morse"}`.
        title: The name to show instead, if it was given one.
        factors: The overrides that shaped it, as keys and values.
    """

    name: str
    choices: dict[str, str]
    settings: dict[str, Any]
    title: str | None = None
    factors: dict[str, str] = {}


class StudyFacts(BaseModel, frozen=True):
    """A run's place in a study.

    Attributes:
        baseline, variant: The settings that the study varies, as its baseline has them and as this run does.
        others: The run's other overrides, which its baseline shares.
    """

    question: str
    baseline: dict[str, str]
    variant: dict[str, str]
    others: dict[str, str]


class Hashes(BaseModel, frozen=True):
    """`code` sums up `modules`, which has a hash for each module or weights file that the run can use."""

    config: str
    data: str
    code: str
    versions: dict[str, str]
    modules: dict[str, str] = {}


class Record(BaseModel, frozen=True):
    """`record.json`.

    Attributes:
        commits: The git commits of `cwtloc` and of the user's `project`, where there are any.
        debugging: Reports leave it out.
        scored_by: The hash of the code that scored the run again, if any did.
        finished: Seconds since 1970.
    """

    format_version: int = RECORD_FORMAT
    survey: SurveyFacts
    task: str
    split: SplitFacts
    budget: Budget
    method: MethodFacts
    seed: int
    hashes: Hashes
    commits: dict[str, str] = {}
    debugging: bool = False
    scored_by: str | None = None
    study: StudyFacts | None = None
    finished: float | None = None


@dataclass(frozen=True, eq=False)
class Run:
    """A finished run. `record.json` is written last, so a folder without it is unfinished."""

    folder: Path
    record: Record
    metrics: dict[str, Any]

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Open a finished run's folder."""
        with _reading(folder, RECORD):
            content = json.loads((folder / RECORD).read_bytes())
            newer = content["format_version"] > RECORD_FORMAT
            record = (
                None
                if newer
                else Record.model_validate({"finished": (folder / RECORD).stat().st_mtime} | migrated_record(content))
            )
        if record is None:
            raise UserError(f"The run in {folder} was made by a newer cwtloc: upgrade cwtloc to read it.")
        with _reading(folder, METRICS):
            metrics = json.loads((folder / METRICS).read_bytes())
            capped = {"capped": True} if "capped" not in metrics and was_capped(content) else {}
            return cls(folder, record, metrics | capped | {"n_test": int(metrics["n_test"])})

    @property
    def validation_error(self) -> float:
        """Metres for positions, and otherwise the share wrong. NaN for a survey too small to validate on."""
        return self.metrics.get("val_error", math.nan)

    @property
    def fold(self) -> int | None:
        """Which fold it was tested on, if its split has folds."""
        return self.record.split.settings.get("fold")

    @property
    def is_external(self) -> bool:
        """Its predictions were made outside cwtloc, so it has no config, checkpoint or samples."""
        return self.record.hashes.code == EXTERNAL

    def checked(self) -> Self:
        """The run, once its other files too have been read."""
        self.predictions, self.samples  # noqa: B018
        return self

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """A row for each test scan, with its true labels and its answer."""
        with _reading(self.folder, PREDICTIONS):
            table = read_predictions(self.folder / PREDICTIONS)
            if (~table["is_copy"]).sum() != self.metrics["n_test"] or table[["scan", "spot"]].isna().any(axis=None):
                raise ValueError("it does not have a whole row for each test scan")
            return table

    @cached_property
    def samples(self) -> dict[str, np.ndarray]:
        """Sample features and the wavelet, as the report draws them."""
        if self.is_external:
            return {}
        with _reading(self.folder, SAMPLES), np.load(self.folder / SAMPLES) as arrays:
            return dict(arrays)


class DamagedRunError(UserError):
    """A file of a finished run cannot be read."""


@contextmanager
def _reading(folder: Path, name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, KeyError, TypeError, EOFError, BadZipFile, zlib.error) as error:
        first_sentence = re.split(r"\n|\. ", str(error))[0] or type(error).__name__
        cause = f"it lacks {error}" if isinstance(error, KeyError) else first_sentence
        raise DamagedRunError(f"{folder / name} is damaged ({cause}): run its command again.") from error


def folder_words(text: str) -> str:
    """The readable part of a run folder's name."""
    return re.sub(r"[^\w.]+", "-", text, flags=re.ASCII).strip("-.")[:80]


def run_folders(root: Path) -> list[Path]:
    folders = sorted(path.parent for path in root.rglob(RECORD) if SUPERSEDED not in path.relative_to(root).parts)
    if not folders:
        raise UserError(f"There are no finished runs under {root}: train first, or name the folder that holds them.")
    return folders


def find_runs(root: Path) -> list[Run]:
    return [run for run in map(Run.load, run_folders(root)) if not run.record.debugging]


def readable_runs(root: Path) -> tuple[list[Run], list[str]]:
    """The runs that can be read whole, and why each other cannot."""
    runs, problems = [], []
    for folder in run_folders(root):
        try:
            if (run := Run.load(folder).checked()).record.debugging:
                raise UserError(f"{folder} is a debugging run.")
            runs.append(run)
        except UserError as error:
            problems.append(str(error))
    if not runs:
        raise UserError("\n".join(problems))
    return runs, problems


def write_scores(folder: Path, predictions: pd.DataFrame, metrics: dict[str, Any]) -> None:
    tables = {PREDICTIONS: predictions}
    if (name := finest_name(predictions)) is not None:
        tables |= {CONFUSION: confusion_counts(predictions, name), PER_CLASS: per_class(predictions, name)}
    for filename, table in tables.items():
        with atomic_path(folder / filename) as scratch:
            scratch.write_text(csv_text(table), encoding="utf-8")
    write_json(folder / METRICS, metrics)


def finish(folder: Path, record: Record) -> Run:
    write_json(folder / RECORD, record.model_dump())
    return Run.load(folder)


def set_aside(folder: Path) -> Path:
    """Move a run out of the way of a new one. Reports do not look there."""
    numbered = (folder / SUPERSEDED / str(number) for number in itertools.count(1))
    target = next(path for path in numbered if not path.exists())
    target.mkdir(parents=True)
    scores = (METRICS, PREDICTIONS, SAMPLES, CONFUSION, PER_CLASS)
    for name in (RECORD, STARTED, CONFIG, CHECKPOINT, CHECKPOINTS, MODEL, *scores, *LOGS):
        if (folder / name).exists():
            shutil.move(folder / name, target / name)
    return target
