"""A study's variants, each against its baseline."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass

from cwtloc.research.comparison.cases import Case, best_on_validation
from cwtloc.research.comparison.findings import Finding, corrected, score_in_words
from cwtloc.research.comparison.names import brief
from cwtloc.research.comparison.pool import Pool
from cwtloc.research.runs.record import StudyFacts
from cwtloc.text import counted

VERDICTS = {"held": "better", "reversed": "worse", "undecided": "undecided"}


def facts_of(pool: Pool) -> StudyFacts:
    assert pool.record.study is not None
    return pool.record.study


def settings_text(settings: dict[str, str]) -> str:
    return ", ".join(value if key == "experiment" else brief(f"{key}={value}") for key, value in settings.items())


def variant_name(pool: Pool) -> str:
    return settings_text(facts_of(pool).variant)


@dataclass(frozen=True, eq=False)
class Study:
    """One question on one survey. `findings` has the best variant first, and none if the baseline was not run."""

    question: str
    title: str
    case: Case
    baseline: Pool | None
    findings: list[Finding]
    pools: list[Pool]

    @property
    def answer(self) -> str:
        name = settings_text(facts_of(self.pools[0]).baseline)
        if self.baseline is None:
            return f"{self.title}: the baseline, {name}, has no current run here, so nothing is compared with it."
        opening = f"{self.title}: the baseline, {name}, has {score_in_words(self.case, self.baseline)}."
        if not self.findings:
            return f"{opening} No variant was run."
        counts, top = Counter(finding.corrected_verdict for finding in self.findings), self.findings[0]
        if len(self.findings) == 1 and top.verdict == "undecided":
            return f"{opening} Whether {variant_name(top.first)} is better or worse is undecided: {top.in_words}."
        if len(self.findings) == 1:
            return f"{opening} {variant_name(top.first)} scores {VERDICTS[top.verdict]} than it: {top.in_words}."
        better, worse, undecided = (counts[verdict] or "none" for verdict in VERDICTS)
        return (
            f"{opening} Of {counted(len(self.findings), 'variant')}, and allowing for their number, {better} scored "
            f"clearly better and {worse} clearly worse, with {undecided} undecided. "
            f"The best of them is {variant_name(top.first)}: {top.in_words}."
        )

    @property
    def choice(self) -> str:
        """Validation scans can only choose among variants that share them."""
        chosen = best_on_validation(self.pools) if set(self.pools) <= set(self.case.pools) else []
        names = " or ".join(map(variant_name, chosen))
        return f"Validation scans would choose {names}." if chosen and self.findings else ""


def find_studies(cases: list[Case]) -> list[Study]:
    groups: dict[str, list[tuple[Case, Pool]]] = defaultdict(list)
    for case in cases:
        for pool in case.pools:
            if pool.current and (facts := pool.record.study):
                splits_vary = any(key.partition(".")[0] == "split" for key in facts.baseline)
                where = f"{case.record.survey.name}, {case.task} task" if splits_vary else case.title
                title = ", ".join(filter(None, [where, settings_text(facts.others)]))
                groups[json.dumps([facts.question, title, facts.baseline])].append((case, pool))
    return [_study(json.loads(key)[1], members) for key, members in sorted(groups.items())]


def _study(title: str, members: list[tuple[Case, Pool]]) -> Study:
    pools = [pool for _, pool in members]
    facts = facts_of(pools[0])
    case, baseline = next((pair for pair in members if facts_of(pair[1]).variant == facts.baseline), (None, None))
    if case is None or baseline is None:
        return Study(facts.question, title, members[0][0], None, [], pools)
    findings = [
        Finding(facts.question, case, pool, baseline, case.difference(pool, baseline))
        for pool in pools
        if pool is not baseline
    ]
    findings.sort(key=lambda finding: finding.difference.mean, reverse=case.higher_is_better)
    return Study(facts.question, title, case, baseline, corrected(findings), pools)
