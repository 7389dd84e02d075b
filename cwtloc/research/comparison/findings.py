"""Comparisons of two methods, and how they are put in words."""

import math
from dataclasses import dataclass, replace

from cwtloc.errors import UserError
from cwtloc.research.comparison.cases import Case
from cwtloc.research.comparison.intervals import Difference, holm
from cwtloc.research.comparison.pool import Pool, format_score, unit_of
from cwtloc.text import listed


@dataclass(frozen=True)
class Finding:
    """One comparison of two methods on one case. `survives` Holm's correction for those made beside it."""

    claim: str
    case: Case
    first: Pool
    second: Pool
    difference: Difference
    survives: bool = True

    @property
    def verdict(self) -> str:
        return self.difference.verdict(self.case.higher_is_better)

    @property
    def corrected_verdict(self) -> str:
        return self.verdict if self.survives else "undecided"

    @property
    def interval(self) -> str:
        """Such as "+2.1 [−0.4, +4.6]", in percentage points or with "m"."""
        gap, metric = self.difference, self.case.metric
        mean, low, high = (
            format_score(value, metric, "+").replace("-", "−") for value in (gap.mean, gap.low, gap.high)
        )
        bounds = f"[{low}, {high}]" if math.isfinite(gap.low) else "[too few scans]"
        return f"{mean}{' m' * (unit_of(metric) == 'm')} {bounds}"

    @property
    def in_words(self) -> str:
        return self.interval.replace(" [", " points [") if self.case.higher_is_better else self.interval


def corrected(findings: list[Finding]) -> list[Finding]:
    """A family of comparisons, each marked with whether it survives Holm's correction for their number."""
    surviving = holm([finding.difference.p for finding in findings])
    return [replace(finding, survives=each) for finding, each in zip(findings, surviving, strict=True)]


def score_in_words(case: Case, pool: Pool) -> str:
    value = format_score(pool.mean(case.metric), case.metric)
    return f"{value}% of {case.task}s right" if case.higher_is_better else f"a mean error of {value} m"


def who_won(case: Case) -> str:
    best, *others = case.pools
    if not others:
        return f"{best.name} has {score_in_words(case, best)}."
    lead = Finding("", case, best, others[0], case.difference(best, others[0]))
    if lead.difference.mean == 0:
        return f"{best.name} and {others[0].name} share the best score, with {score_in_words(case, best)}."
    opening = f"{best.name} scores best, with {score_in_words(case, best)}"
    if lead.verdict == "held":
        return f"{opening}, clearly ahead of {others[0].name}: {lead.in_words}."
    return f"{opening}, but its lead over {others[0].name} could be chance: {lead.in_words}."


def compare(cases: list[Case], first: str, second: str) -> tuple[list[Finding], list[str]]:
    """Two methods, by name, on every case that has both; and a sentence for each case that has only one."""
    everything = [pool for case in cases for pool in case.pools]
    wanted, findings, gaps = [_find(name, everything) for name in (first, second)], [], []
    if wanted[0].name == wanted[1].name:
        raise UserError(f"Both names are {wanted[0].name}: compare two different methods.")
    claim = f"{wanted[0].name} beats {wanted[1].name}"
    for case in cases:
        pools = {pool.name: pool for pool in case.pools}
        if lacking := [pool for pool in wanted if pool.name not in pools]:
            stored = {pool.record.method.name for pool in case.pools}
            if any(pool.record.method.name in stored for pool in wanted):
                why = "has only runs from older code or settings" * (lacking[0].record.method.name in stored)
                why = why or "lacks some or all of those runs"
                gaps.append(f"“{claim}” is not tested on {case.title}: {lacking[0].name} {why}.")
            continue
        pair = pools[wanted[0].name], pools[wanted[1].name]
        findings.append(Finding(claim, case, *pair, case.difference(*pair)))
    if not findings:
        advice = "Run both with the same data, task and split."
        raise UserError(" ".join([f"{wanted[0].name} and {wanted[1].name} share no test scans.", *gaps, advice]))
    return corrected(findings), gaps


def _find(name: str, pools: list[Pool]) -> Pool:
    """The method of that name, as shown or as stored, or else the one current method whose name contains it."""
    current = [pool for pool in pools if pool.current]
    matches = (
        [pool for pool in pools if name == pool.name]
        or [pool for pool in current if name == pool.record.method.name]
        or [pool for pool in current if name in pool.name or name in pool.record.method.name]
    )
    if len(names := sorted({pool.name for pool in matches})) != 1:
        problem = "fits several methods" if matches else "names no method here"
        raise UserError(f"{name!r} {problem}: choose from {listed(names or sorted({p.name for p in pools}), 40)}.")
    return matches[0]
