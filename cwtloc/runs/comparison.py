"""Arranging runs for comparison: seeds pooled into methods, and methods into cases."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from cwtloc.evaluation.intervals import Difference, paired_difference
from cwtloc.runs.record import Record, Run

HEADLINE = {"room": "room_accuracy", "point": "point_accuracy", "position": "mean_error_m"}
METRIC_TITLES = {
    "room_accuracy": "Room accuracy, %",
    "point_accuracy": "Point accuracy, %",
    "floor_accuracy": "Floor accuracy, %",
    "mean_error_m": "Mean error, m",
}


def shown(value: Any, metric: str) -> Any:
    """A score in the unit that people read: metres, or percent."""
    return value if metric.endswith("_m") else 100 * value


def format_score(value: float, metric: str, sign: str = "") -> str:
    return f"{shown(value, metric):{sign}.{2 if metric.endswith('_m') else 1}f}"


@dataclass(frozen=True, eq=False)
class Pool:
    """Runs that differ only in their seed: same config, data, code and package versions."""

    name: str
    runs: list[Run]

    @property
    def record(self) -> Record:
        return self.runs[0].record

    @property
    def code(self) -> str:
        return _code_key(self.runs[0])

    def values(self, metric: str) -> np.ndarray:
        return np.array([run.metrics.get(metric, np.nan) for run in self.runs], dtype=float)

    def mean(self, metric: str) -> float:
        return float(self.values(metric).mean())

    def text(self, metric: str) -> str:
        """Mean ± standard deviation over seeds."""
        values = self.values(metric)
        if np.isnan(values).any():
            return ""
        spread = f" ± {format_score(values.std(ddof=1), metric)}" if len(values) > 1 else ""
        return format_score(values.mean(), metric) + spread

    def budget(self) -> str:
        steps = np.mean([run.record.budget.steps for run in self.runs])
        return f"{steps:,.0f} steps of {self.record.budget.batch_size}" if steps else "no gradient steps"

    def predictions(self) -> pd.DataFrame:
        """All seeds' predictions, one after another."""
        return pd.concat([run.predictions for run in self.runs], ignore_index=True)


@dataclass(frozen=True, eq=False)
class Case:
    """Methods tested on the same scans of one survey, best first."""

    title: str
    pools: list[Pool]

    @property
    def record(self) -> Record:
        return self.pools[0].record

    @property
    def task(self) -> str:
        return self.record.task

    @property
    def metric(self) -> str:
        return HEADLINE[self.task]

    @property
    def higher_is_better(self) -> bool:
        return self.task != "position"

    def difference(self, first: Pool, second: Pool) -> Difference:
        ours, theirs = ([run.predictions for run in pool.runs] for pool in (first, second))
        return paired_difference(ours, theirs, self.metric)

    def chosen_on_validation(self) -> Pool | None:
        validated = [pool for pool in self.pools if not np.isnan(pool.mean("val_error"))]
        # Ties go by name, since the order of `pools` comes from test scores.
        return min(validated, key=lambda pool: (pool.mean("val_error"), pool.name), default=None)

    def ranking(self) -> pd.DataFrame:
        table = {"Method": [pool.name for pool in self.pools]}
        for metric in (self.metric, *METRIC_TITLES):
            table[METRIC_TITLES[metric]] = [pool.text(metric) for pool in self.pools]
        table["On validation"] = [pool.text(f"val_{self.metric}") for pool in self.pools]
        table["Seeds"] = [str(len(pool.runs)) for pool in self.pools]
        uninformative = {"Floor accuracy, %"} if self.task != "position" else set()
        return pd.DataFrame(
            {title: cells for title, cells in table.items() if any(cells) and title not in uninformative}
        )


def _key(*values: Any) -> str:
    return json.dumps(values, sort_keys=True)


def _code_key(run: Run) -> str:
    hashes = run.record.hashes
    return _key(hashes.code, run.record.scored_by or hashes.code, hashes.versions)


def _told_apart(names: list[str]) -> list[str]:
    totals, seen = Counter(names), Counter[str]()
    result = []
    for name in names:
        seen[name] += 1
        result.append(f"{name} #{seen[name]}" if totals[name] > 1 else name)
    return result


def cases_of(runs: list[Run]) -> list[Case]:
    """Group runs. Methods that share a name but not their hashes stay apart, as `name #1`, `name #2`."""
    grouped: dict[str, dict[str, dict[int, Run]]] = defaultdict(lambda: defaultdict(dict))
    for run in runs:
        facts = run.record
        case = _key(facts.survey.name, facts.task, facts.split.settings, facts.hashes.data)
        grouped[case][_key(facts.method.settings, _code_key(run))].setdefault(facts.seed, run)
    titles, members = [], []
    for _, methods in sorted(grouped.items()):
        seeds = [[by_seed[seed] for seed in sorted(by_seed)] for by_seed in methods.values()]
        names = _told_apart([runs[0].record.method.name for runs in seeds])
        pools = [Pool(name, runs) for name, runs in zip(names, seeds, strict=True)]
        facts = pools[0].record
        sign = 1 if facts.task == "position" else -1
        members.append(sorted(pools, key=lambda pool: (sign * pool.mean(HEADLINE[facts.task]), pool.name)))
        split = "" if facts.split.name == "auto" else f", {facts.split.name} split"
        titles.append(f"{facts.survey.name}, {facts.task} task{split}")
    return [Case(title, pools) for title, pools in zip(_told_apart(titles), members, strict=True)]


def ranking_text(case: Case) -> str:
    split = case.record.split
    lines = [f"{case.title}: tested on {split.how}{' (optimistic)' if split.optimistic else ''}"]
    lines.append(case.ranking().to_string(index=False))
    if len(case.pools) > 1 and (chosen := case.chosen_on_validation()):
        lines.append(f"Best on validation: {chosen.name}")
    return "\n".join(lines)
