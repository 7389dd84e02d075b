"""Main effects: what changing one factor of a sweep does, on average over all the others."""

from collections import defaultdict
from dataclasses import dataclass

import pandas as pd

from cwtloc.research.comparison.cases import Case
from cwtloc.research.comparison.findings import Finding, corrected
from cwtloc.research.comparison.intervals import paired_difference, scan_scores
from cwtloc.research.comparison.pool import Pool


@dataclass(frozen=True, eq=False)
class Effect:
    """One level of a factor against its `reference`, over the `pairs` of methods that differ in nothing else."""

    factor: str
    level: str
    reference: str
    pairs: int
    finding: Finding


def factors_of(case: Case) -> dict[str, list[str]]:
    """The overrides that take several values among the case's methods, each with its levels in order."""
    levels = defaultdict(set)
    for pool in current_pools(case):
        for factor, level in pool.record.method.factors.items():
            levels[factor].add(level)
    return {factor: sorted(own, key=_numerically) for factor, own in sorted(levels.items()) if len(own) > 1}


def current_pools(case: Case) -> list[Pool]:
    return [pool for pool in case.pools if pool.current]


def as_number(level: str) -> float | None:
    try:
        return float(level)
    except ValueError:
        return None


def _numerically(level: str) -> tuple[float, str]:
    return as_number(level) or 0, level


def baseline_of(case: Case) -> dict[str, str]:
    return next((pool.record.study.baseline for pool in current_pools(case) if pool.record.study), {})


def main_effects(case: Case) -> list[Effect]:
    """Each level is compared with a study's baseline, or else with the first. One factor alone is just the ranking."""
    factors, rows = factors_of(case), []
    for factor, levels in factors.items() if len(factors) > 1 else ():
        reference = level if (level := baseline_of(case).get(factor)) in levels else levels[0]
        by_rest: dict[frozenset[tuple[str, str]], dict[str | None, Pool]] = defaultdict(dict)
        for pool in current_pools(case):
            own = pool.record.method.factors
            by_rest[frozenset(item for item in own.items() if item[0] != factor)][own.get(factor)] = pool
        for level in levels:
            pairs = [(each[level], each[reference]) for each in by_rest.values() if {level, reference} <= each.keys()]
            if pairs and level != reference:
                first, second = (_averaged(pools, case.metric) for pools in zip(*pairs, strict=True))
                finding = Finding(f"{factor}={level}", case, *pairs[0], paired_difference(first, second, case.metric))
                rows.append((factor, level, reference, len(pairs), finding))
    return [Effect(*row[:4], finding) for row, finding in zip(rows, corrected([row[4] for row in rows]), strict=True)]


def _averaged(pools: tuple[Pool, ...], metric: str) -> list[pd.DataFrame]:
    """For each seed that they all have, each test scan's mean score over these methods."""
    return [
        tables[0].assign(score=sum(scan_scores(table, metric) for table in tables) / len(tables))
        for tables in zip(*(pool.by_seed for pool in pools), strict=False)
    ]
