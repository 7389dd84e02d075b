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

from cwtloc.errors import UserError
from cwtloc.evaluation.predictions import finest_name, read_predictions
from cwtloc.evaluation.scores import confusion_counts, per_class
from cwtloc.files import atomic_path, csv_text, write_json

RECORD_FORMAT = 1
RECORD, METRICS, PREDICTIONS, SAMPLES = "record.json", "metrics.json", "predictions.csv", "samples.npz"
CONFIG, CHECKPOINT, MODEL = "config.yaml", "model.ckpt", "model.onnx"
CONFUSION, PER_CLASS, CURVES = "confusion.csv", "per_class.csv", "curves"
SUPERSEDED = "superseded"


@dataclass(frozen=True, eq=False)
class Run:
    """A finished run. `record.json` is written last, so a folder without it is unfinished."""

    folder: Path
    record: dict[str, Any]
    metrics: dict[str, Any]

    @classmethod
    def load(cls, folder: Path) -> Self:
        try:
            record, metrics = (json.loads((folder / name).read_bytes()) for name in (RECORD, METRICS))
            newer = record["format_version"] > RECORD_FORMAT
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise UserError(f"The run in {folder} is damaged ({error}): delete the folder and run it again.") from error
        if newer:
            raise UserError(f"The run in {folder} was made by a newer cwtloc: upgrade cwtloc to read it.")
        return cls(folder, record, metrics)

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


def finish(folder: Path, record: dict[str, Any]) -> None:
    write_json(folder / RECORD, {**record, "format_version": RECORD_FORMAT})


def set_aside(folder: Path) -> Path:
    """Move a finished run out of the way of a new one. Reports do not look there."""
    numbered = (folder / SUPERSEDED / str(number) for number in itertools.count(1))
    target = next(path for path in numbered if not path.exists())
    target.mkdir(parents=True)
    for name in (RECORD, METRICS, PREDICTIONS, SAMPLES, CONFIG, CHECKPOINT, MODEL, CONFUSION, PER_CLASS, CURVES):
        if (folder / name).exists():
            shutil.move(folder / name, target / name)
    return target
