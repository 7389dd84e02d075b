"""One method's runs on one survey, as one result."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cwtloc.locating.evaluation.scores import score
from cwtloc.research.comparison.names import parse_name, version_of
from cwtloc.research.runs.record import Record, Run

HEADLINE = {"room": "room_accuracy", "point": "point_accuracy", "position": "mean_error_m"}
METRIC_TITLES = {
    "room_accuracy": "Room accuracy, %",
    "point_accuracy": "Point accuracy, %",
    "floor_accuracy": "Floor accuracy, %",
    "mean_error_m": "Mean error, m",
}
MARKS = {
    "†": "Underfitted: it errs on its own training scans over half as much as on validation scans.",
    "‡": "A run reached its limit before early stopping, so it may not have converged.",
    "§": "A run diverged, and is scored as a blind guess.",
}


def footnotes(pools: "Iterable[Pool]") -> list[str]:
    used = {mark for pool in pools for mark in pool.marks}
    return [f"{mark} {meaning}" for mark, meaning in MARKS.items() if mark in used]


def unit_of(metric: str) -> str:
    return "m" if metric.endswith("_m") else "%"


def shown(value: Any, metric: str) -> Any:
    """A score in the unit that people read: metres, or percent."""
    return value if unit_of(metric) == "m" else 100 * value


def format_score(value: float, metric: str, sign: str = "") -> str:
    return f"{shown(value, metric):{sign}.{2 if unit_of(metric) == 'm' else 1}f}"


class Split(NamedTuple):
    """One set of test scans. `repeat` is the hard case's draw and the split's seed; `scans` is a hash of them."""

    repeat: tuple[int, int]
    fold: int
    scans: str


@dataclass(frozen=True, eq=False)
class Pool:
    """Runs with the same settings, data, code and package versions.

    Attributes:
        by_split: For each split, equally many runs that differ in their seed.
        current: No later run of this method had other code or settings.
    """

    name: str
    by_split: dict[Split, list[Run]]
    current: bool = True

    @property
    def runs(self) -> list[Run]:
        return [run for runs in self.by_split.values() for run in runs]

    @property
    def seeds(self) -> int:
        return len(self.runs) // len(self.by_split)

    @property
    def record(self) -> Record:
        return self.runs[0].record

    def has_code_of(self, other: "Pool") -> bool:
        """Whether the code and libraries that both used were the same."""
        ours, theirs = self.record.hashes, other.record.hashes
        if not (ours.modules and theirs.modules):
            return version_of(self.runs[0]).code == version_of(other.runs[0]).code
        shared = ours.modules.keys() & theirs.modules.keys()
        rescored_alike = bool(self.record.scored_by) == bool(other.record.scored_by)
        return (
            ours.versions == theirs.versions
            and rescored_alike
            and all(ours.modules[name] == theirs.modules[name] for name in shared)
        )

    @property
    def preset(self) -> str | None:
        """The preset's name, if nothing overrides it."""
        base, changes = parse_name(self.record.method.name)
        return base if self.current and not changes else None

    @property
    def underfitted(self) -> bool:
        """Most of its runs are, and so are the means that a table shows."""
        most = 2 * sum(bool(run.metrics.get("underfitted")) for run in self.runs) > len(self.runs)
        return most and not self.mean("train_error") <= self.mean("val_error") / 2

    @property
    def marks(self) -> list[str]:
        """Keys of `MARKS`."""
        capped, diverged = (any(run.metrics.get(name) for run in self.runs) for name in ("capped", "diverged"))
        return [mark for mark, applies in zip(MARKS, (self.underfitted, capped, diverged), strict=True) if applies]

    def marked(self, name: str | None = None) -> str:
        return " ".join([name or self.name, *self.marks])

    @cached_property
    def passes(self) -> list[list[Run]]:
        """What gives one score: a run, or with folds one run of each."""
        passes = defaultdict(list)
        for split, runs in self.by_split.items():
            for nth_seed, run in enumerate(runs):
                passes[split.repeat, nth_seed].append(run)
        return list(passes.values())

    @cached_property
    def _scores(self) -> pd.DataFrame:
        """A row of metrics per pass. Folds are scored as one table; what they do not test is averaged."""
        return pd.DataFrame(
            pd.DataFrame(run.metrics for run in runs).mean(numeric_only=True).to_dict() | score(predictions_of(runs))
            if runs[1:]
            else runs[0].metrics
            for runs in self.passes
        )

    def values(self, metric: str) -> np.ndarray:
        return self._scores.reindex(columns=[metric])[metric].to_numpy(float)

    def mean(self, metric: str) -> float:
        return float(self.values(metric).mean())

    def text(self, metric: str) -> str:
        """Mean ± standard deviation over the passes."""
        values = self.values(metric)
        if np.isnan(values).any():
            return ""
        spread = f" ± {format_score(values.std(ddof=1), metric)}" if len(values) > 1 else ""
        return format_score(values.mean(), metric) + spread

    def steps(self) -> float:
        return self.cost("steps")

    def cost(self, name: str) -> float:
        """The mean of a field of the runs' budgets; NaN if nobody said."""
        return float(np.array([getattr(run.record.budget, name) for run in self.runs], dtype=float).mean())

    def budget(self) -> str:
        if self.runs[0].is_external:
            return "outside cwtloc"
        return f"{self.steps():,.0f} steps of {self.record.budget.batch_size}" if self.steps() else "no gradient steps"

    def predictions(self) -> pd.DataFrame:
        """All the runs' predictions, one after another."""
        return self._predictions

    @cached_property
    def _predictions(self) -> pd.DataFrame:
        return predictions_of(self.runs)

    @cached_property
    def by_seed(self) -> list[pd.DataFrame]:
        """For each seed, all splits' predictions as `paired_difference` takes them."""
        repeats = list(dict.fromkeys(split.repeat for split in self.by_split))
        return [
            pd.concat(
                runs[nth_seed].predictions.assign(training=number, repeat=repeats.index(split.repeat))
                for number, (split, runs) in enumerate(self.by_split.items())
            ).reset_index(drop=True)
            for nth_seed in range(self.seeds)
        ]


def predictions_of(runs: list[Run]) -> pd.DataFrame:
    return pd.concat([run.predictions for run in runs], ignore_index=True)
