"""A run's folder. docs/training.md describes its files."""

import itertools
import json
import shutil
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel

from cwtloc.errors import UserError
from cwtloc.evaluation.predictions import finest_name, read_predictions
from cwtloc.evaluation.scores import confusion_counts, per_class
from cwtloc.files import atomic_path, csv_text, write_json
from cwtloc.runs.targets import migrated

RECORD_FORMAT = 2
RECORD, METRICS, PREDICTIONS, SAMPLES = "record.json", "metrics.json", "predictions.csv", "samples.npz"
CONFIG, CHECKPOINT, MODEL = "config.yaml", "model.ckpt", "model.onnx"
CONFUSION, PER_CLASS, CURVES = "confusion.csv", "per_class.csv", "curves"
SUPERSEDED = "superseded"


class SurveyFacts(BaseModel, frozen=True):
    name: str
    simulated: bool
    degrees: bool
    access_points: int
    plan: dict[str, Any] | None
    notes: list[str]


class SplitFacts(BaseModel, frozen=True):
    name: str
    how: str
    optimistic: bool
    settings: dict[str, Any]


class Budget(BaseModel, frozen=True):
    """What fitting took. `examples` counts augmented copies too."""

    steps: int
    batch_size: int
    parameters: int
    examples: int
    seconds: float


class MethodFacts(BaseModel, frozen=True):
    """`choices` has the option taken in each config group, such as `{"wavelet": "morse"}`."""

    name: str
    choices: dict[str, str]
    settings: dict[str, Any]


class Hashes(BaseModel, frozen=True):
    config: str
    data: str
    code: str
    versions: dict[str, str]


class Record(BaseModel, frozen=True):
    """`record.json`. `scored_by` is the hash of the code that scored the run again, if any did."""

    format_version: int = RECORD_FORMAT
    survey: SurveyFacts
    task: str
    split: SplitFacts
    budget: Budget
    method: MethodFacts
    seed: int
    hashes: Hashes
    scored_by: str | None = None


@dataclass(frozen=True, eq=False)
class Run:
    """A finished run. `record.json` is written last, so a folder without it is unfinished."""

    folder: Path
    record: Record
    metrics: dict[str, Any]

    @classmethod
    def load(cls, folder: Path) -> Self:
        try:
            record, metrics = (json.loads((folder / name).read_bytes()) for name in (RECORD, METRICS))
            if record["format_version"] <= RECORD_FORMAT:
                return cls(folder, Record(**migrated(record)), metrics)
        except (OSError, ValueError, KeyError, TypeError) as error:
            cause = str(error).splitlines()[0]
            raise UserError(f"The run in {folder} is damaged ({cause}): delete the folder and run it again.") from error
        raise UserError(f"The run in {folder} was made by a newer cwtloc: upgrade cwtloc to read it.")

    @cached_property
    def predictions(self) -> pd.DataFrame:
        return read_predictions(self.folder / PREDICTIONS)

    @cached_property
    def samples(self) -> dict[str, np.ndarray]:
        with np.load(self.folder / SAMPLES) as arrays:
            return dict(arrays)


def find_runs(root: Path) -> list[Run]:
    folders = sorted(path.parent for path in root.rglob(RECORD) if SUPERSEDED not in path.relative_to(root).parts)
    if not folders:
        raise UserError(f"There are no finished runs under {root}: train first, or name the folder that holds them.")
    return [Run.load(folder) for folder in folders]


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
    """Move a finished run out of the way of a new one. Reports do not look there."""
    numbered = (folder / SUPERSEDED / str(number) for number in itertools.count(1))
    target = next(path for path in numbered if not path.exists())
    target.mkdir(parents=True)
    for name in (RECORD, METRICS, PREDICTIONS, SAMPLES, CONFIG, CHECKPOINT, MODEL, CONFUSION, PER_CLASS, CURVES):
        if (folder / name).exists():
            shutil.move(folder / name, target / name)
    return target
