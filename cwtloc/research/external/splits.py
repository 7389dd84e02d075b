"""A split as CSV files that any program can read."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cwtloc.errors import UserError
from cwtloc.files import atomic_path, csv_text
from cwtloc.locating.fitting.examples import task_scans
from cwtloc.research.runs.identity import digest
from cwtloc.survey.splits import Holdout, SplitRule
from cwtloc.survey.survey import Survey

LABELS = ("room", "point", "x", "y", "floor", "building", "device", "time")
MAX_CELLS = 200_000_000  # scans × APs


@dataclass(frozen=True, eq=False)
class SharedSplit:
    """The split that `cwtloc train` makes with the same `settings`, which are the config's `split`."""

    survey: Survey
    task: str
    rule: SplitRule
    settings: dict[str, Any]
    data_hash: str

    def __post_init__(self) -> None:
        if self.rule.name == "leaky":
            raise UserError("split=leaky depends on a method's own copies, so it cannot be shared: use split=random.")

    @cached_property
    def _scans(self) -> Survey:
        return task_scans(self.survey, self.task)

    @cached_property
    def holdout(self) -> Holdout:
        return self.rule.test(self._scans, self.task)

    @cached_property
    def training(self) -> Survey:
        return self._scans.take(~self.holdout.mask)

    @cached_property
    def test(self) -> Survey:
        return self._scans.take(self.holdout.mask)

    @cached_property
    def validation(self) -> np.ndarray:
        """(training scans,) true for those that cwtloc's own methods validate on."""
        return self.rule.validation(self.training, self.task).mask

    def ids(self, scans: Survey) -> list[str]:
        """Names that say nothing of a scan's place, as its row number would in a survey sorted by room.

        They differ for every split, so that answers cannot be scored on folds that they were not made for.
        """
        split = digest([self.data_hash, self.task, self.settings])
        keys = (f"{split} {number}".encode() for number in scans.labels["scan"])
        return [f"s{hashlib.sha256(key).hexdigest()[:12]}" for key in keys]

    def folds(self) -> list["SharedSplit"]:
        return [
            replace(self, rule=replace(self.rule, fold=fold), settings=self.settings | {"fold": fold})
            for fold in range(self.rule.folds)
        ]


def _files(split: SharedSplit) -> dict[str, pd.DataFrame]:
    training, names = split.training, sorted(split.training.heard_access_points())
    if len(split.survey) * len(names) > MAX_CELLS:
        raise UserError(f"{split.survey.name} has over {MAX_CELLS:,} scans × access points, too many for wide CSV.")
    labels = training.labels[list(filter(training.has, LABELS))]
    labels = labels.assign(visit=training.visits(), part=np.where(split.validation, "validation", "train"))
    files: dict[str, pd.DataFrame] = {}
    for part, scans in (("train", training), ("test", split.test)):
        heard, ids = scans.heard_of(names), pd.Series(split.ids(scans), name="scan")
        tables = {part: [*[labels] * (part == "train"), pd.DataFrame(heard.dense(), columns=names)]}
        if heard.ages_s is not None:
            ages_s = np.full((len(scans), len(names)), np.nan, np.float32)
            ages_s[heard.scans(), heard.columns] = heard.ages_s
            tables[f"{part}_ages"] = [pd.DataFrame(ages_s, columns=names)]
        order = ids.argsort() if part == "test" else slice(None)  # the test's order would hint at its labels
        files |= {f"{name}.csv": pd.concat([ids, *own], axis="columns").iloc[order] for name, own in tables.items()}
    return files


def write_split(split: SharedSplit, folder: Path) -> None:
    texts = {folder / name: csv_text(table) for name, table in _files(split).items()}
    for path, text in texts.items():
        if path.exists() and path.read_bytes() != text.encode():
            raise UserError(f"{path} exists and holds something else: name another folder.")
    for path, text in texts.items():
        with atomic_path(path) as scratch:
            scratch.write_bytes(text.encode())
