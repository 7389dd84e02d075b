"""Arranging runs for comparison: seeds, folds and splits pooled into methods, and methods into cases."""

import hashlib
import json
from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cwtloc.research.comparison.intervals import Difference, paired_difference
from cwtloc.research.comparison.names import Name, Version, name_versions, version_of
from cwtloc.research.comparison.pool import HEADLINE, METRIC_TITLES, Pool, Split, footnotes, unit_of
from cwtloc.research.runs.record import Record, Run
from cwtloc.text import counted, listed


@dataclass(frozen=True, eq=False)
class Case:
    """Methods tested on the same scans of one survey, best first. `notes` say which runs were not used."""

    title: str
    pools: list[Pool]
    notes: tuple[str, ...] = ()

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

    @property
    def optimistic(self) -> bool:
        return any(run.record.split.optimistic for pool in self.pools for run in pool.runs)

    @property
    def tested_on(self) -> str:
        how = max((pool.record.split.how for pool in self.pools), key=len)
        folds, splits = self.record.split.settings.get("folds"), self.pools[0].by_split
        if (done := len({split.fold for split in splits})) > 1:
            how = how.replace("one of", "every scan once, in" if done == folds else f"{done} of", 1)
        repeats = len({split.repeat for split in splits})
        return how + f", in {repeats} {self._repeats}" * (repeats > 1)

    @property
    def _repeats(self) -> str:
        return "splits" if self.record.survey.draw is None else "draws"

    @property
    def spread(self) -> str:
        """What ± is the standard deviation over, if it is shown."""
        repeated = len({split.repeat for split in self.pools[0].by_split}) > 1
        return " and ".join([self._repeats] * repeated + ["seeds"] * any(pool.seeds > 1 for pool in self.pools))

    def difference(self, first: Pool, second: Pool) -> Difference:
        return paired_difference(first.by_seed, second.by_seed, self.metric)

    def chosen_on_validation(self) -> str:
        return " or ".join(pool.name for pool in best_on_validation(self.pools))

    def ranking(self) -> pd.DataFrame:
        table = {"Method": [pool.marked() for pool in self.pools]}
        floors = self.pools[0].predictions().reindex(columns=["true_building", "true_floor"]).drop_duplicates()
        for metric in (self.metric, *METRIC_TITLES):
            if metric != "floor_accuracy" or len(floors.dropna(how="all")) > 1:
                table[METRIC_TITLES[metric]] = [pool.text(metric) for pool in self.pools]
        for part, prefix in (("validation", "val"), ("training", "train")):
            table[f"On {part}, {unit_of(self.metric)}"] = [pool.text(f"{prefix}_{self.metric}") for pool in self.pools]
        table["Seeds"] = [str(pool.seeds) for pool in self.pools]
        return pd.DataFrame({title: cells for title, cells in table.items() if any(cells)})


def best_on_validation(pools: list[Pool]) -> list[Pool]:
    """All that tie for it, in the order of their names, since the order of `pools` comes from test scores."""
    errors = {pool: round(pool.mean("val_error"), 9) for pool in pools if not np.isnan(pool.mean("val_error"))}
    return sorted((pool for pool in errors if errors[pool] == min(errors.values())), key=lambda pool: pool.name)


def cases_of(runs: list[Run]) -> list[Case]:
    """Group runs. A method that was tested on more splits than another also joins that one's case."""
    names, families = name_versions(runs), defaultdict(list)
    for run in runs:
        facts = run.record
        rule = {key: value for key, value in facts.split.settings.items() if key not in ("seed", "fold")}
        data = facts.hashes.data if facts.survey.draw is None else None
        families[json.dumps([facts.survey.name, facts.task, rule, data], sort_keys=True)].append(run)
    cases = [case for _, family in sorted(families.items()) for case in _cases_of_family(family, names)]
    totals, seen, distinct = Counter(case.title for case in cases), Counter[str](), []
    for case in cases:
        seen[case.title] += 1
        suffix = f" ({_what_differs(case, cases) or f'set {seen[case.title]}'})" * (totals[case.title] > 1)
        distinct.append(Case(case.title + suffix, case.pools, case.notes))
    return distinct


def _what_differs(case: Case, cases: list[Case]) -> str:
    """The split's settings, or else the data's hash, if that tells the case from all others of its title."""
    others = [other.record for other in cases if other.title == case.title and other is not case]
    own, data = case.record.split.settings, case.record.hashes.data
    if all(other.split.settings != own for other in others):
        differing = [key for key in own if any(other.split.settings.get(key) != own[key] for other in others)]
        return ", ".join(f"{key}={own[key]}" for key in differing)
    return f"data {data[:6]}" * all(other.hashes.data != data for other in others)


def _splits(runs: list[Run]) -> tuple[dict[Run, Split], list[str]]:
    """Each run's split. A split seed that gives the test scans of a lower one counts as that one."""
    tests: dict[tuple[int, int], dict[int, str]] = defaultdict(dict)
    splits = {}
    for run in runs:
        content = run.record.hashes.data.encode() + run.predictions["scan"].to_numpy(np.int64).tobytes()
        repeat = (run.record.survey.draw or 0, run.record.split.settings["seed"])
        splits[run] = Split(repeat, run.fold or 0, hashlib.sha256(content).hexdigest())
        tests[repeat][run.fold or 0] = splits[run].scans

    def same(first: tuple[int, int], second: tuple[int, int]) -> bool:
        shared = tests[first].keys() & tests[second].keys()
        return bool(shared) and all(tests[first][fold] == tests[second][fold] for fold in shared)

    lowest = {repeat: min(other for other in tests if same(repeat, other)) for repeat in tests}
    repeated = sorted({seed for pair in lowest.items() if pair[0] != pair[1] for _, seed in pair})
    note = (
        f"split.seed {listed(map(str, repeated))} gave the same test scans, so they count as one split: "
        "this survey cannot give different ones that way."
    )
    return {run: split._replace(repeat=lowest[split.repeat]) for run, split in splits.items()}, [note] * bool(repeated)


def _cases_of_family(runs: list[Run], names: dict[Version, Name]) -> list[Case]:
    """The cases among runs that share their survey, task and rule for splitting."""
    splits, shared_notes = _splits(runs)
    grouped: dict[Version, dict[Split, dict[int, Run]]] = defaultdict(lambda: defaultdict(dict))
    for run in sorted(runs, key=lambda run: (run.record.split.settings["seed"], run.record.seed)):
        grouped[version_of(run)][splits[run]].setdefault(run.record.seed, run)
    coverages = sorted({tuple(sorted(by_split)) for by_split in grouped.values()}, key=lambda each: (-len(each), each))
    cases = []
    for coverage in coverages:
        pools, notes = [], list(shared_notes)
        for version, by_split in grouped.items():
            if set(coverage) <= by_split.keys():
                name, counts = names[version], [len(by_split[split]) for split in coverage]
                even = {split: list(by_split[split].values())[: min(counts)] for split in coverage}
                pools.append(Pool(name.text, even, name.current))
                if spare := sum(counts) - min(counts) * len(counts):
                    notes.append(f"{name.text}: left out {counted(spare, 'run')}, as other splits have fewer seeds.")
        facts = pools[0].record
        sign = 1 if facts.task == "position" else -1
        pools.sort(key=lambda pool: (sign * pool.mean(HEADLINE[facts.task]), pool.name))
        cases.append(Case(_title(facts, coverage, coverages), pools, tuple(notes)))
    return cases


def _title(facts: Record, coverage: tuple[Split, ...], coverages: list[tuple[Split, ...]]) -> str:
    parts, count = [facts.survey.name, f"{facts.task} task"], facts.split.settings.get("folds")
    folds = sorted({split.fold for split in coverage})
    if facts.split.name == "folds":
        some = f"fold{'s' * (len(folds) > 1)} {' '.join(map(str, folds))} of {count}"
        parts.append(f"{count} folds" if len(folds) == count else some)
    elif facts.split.name != "auto":
        parts.append(f"{facts.split.name} split")
    for position, noun in enumerate(("draw", "split seed")):
        own = sorted({split.repeat[position] for split in coverage})
        if any(split.repeat[position] not in own for other in coverages for split in other):
            parts.append(f"{noun} {' '.join(map(str, own))}")
    return ", ".join(parts)


def ranking_text(case: Case) -> str:
    lines = [f"{case.title}: tested on {case.tested_on}{' (optimistic)' * case.optimistic}", *case.notes]
    lines.append(case.ranking().to_string(index=False))
    lines += [f"± is the standard deviation over {case.spread}."] * bool(case.spread)
    lines += footnotes(case.pools)
    if len(case.pools) > 1 and (chosen := case.chosen_on_validation()):
        lines.append(f"Best on validation: {chosen}")
    return "\n".join(lines)
