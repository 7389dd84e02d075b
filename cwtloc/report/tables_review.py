"""Tables for what a reviewer asks: each method's costs, its scores by device and month, and a sweep's main effects."""

import math

import pandas as pd

from cwtloc.report.table import Table
from cwtloc.report.tables import caption
from cwtloc.research.comparison.cases import Case
from cwtloc.research.comparison.effects import Effect
from cwtloc.research.comparison.pool import METRIC_TITLES, format_score
from cwtloc.research.comparison.studies import VERDICTS

# A field of a run's budget: its title, the factor to that title's unit, and its format.
COSTS = {
    "parameters": ("Parameters", 1, ",.0f"),
    "stored_bytes": ("Stored, MB", 1e-6, ",.2f"),
    "seconds": ("Training, s", 1, ",.1f"),
    "seconds_per_scan": ("A scan, ms", 1e3, ",.3f"),
}


def costs(case: Case) -> Table:
    cells = {"Method": [pool.name for pool in case.pools]}
    for name, (title, factor, form) in COSTS.items():
        values = [factor * pool.cost(name) for pool in case.pools]
        if any(value > 0 for value in values):
            cells[title] = [format(value, form) if value and not math.isnan(value) else "–" for value in values]
    text = (
        f"{case.title}: the mean of a run. Parameters are set by gradient steps, in pretraining too. "
        "What is stored also counts remembered scans and trees. "
        "A scan's time is for answering the test scans in batches, on the CPU."
    )
    table = pd.DataFrame(cells if len(cells) > 1 else {})
    return Table(table, text, data=table.assign(Survey=case.title))


def breakdown(case: Case, label: str, scores: pd.DataFrame, scans: pd.Series, note: str) -> Table:
    cells = scores.map(lambda score: format_score(score, case.metric))
    cells.insert(0, "Scans", scans.map("{:,.0f}".format), allow_duplicates=True)
    best = scores.max(axis="columns") if case.higher_is_better else scores.min(axis="columns")
    rows, columns = scores.eq(best, axis="index").to_numpy().nonzero()
    bold = frozenset(zip(rows.tolist(), (columns + 2).tolist(), strict=True) if scores.shape[1] > 1 else ())
    cells = cells.rename(index=lambda level: f"{level:g}" if isinstance(level, float) else str(level)).reset_index(
        names=label.capitalize(), allow_duplicates=True
    )
    return Table(cells, f"{METRIC_TITLES[case.metric]}, by {label}. {caption(case, spread=False)} {note}".strip(), bold)


def effects(case: Case, found: list[Effect]) -> Table:
    rows = [
        {
            "Level": effect.finding.claim,
            "Against": effect.reference,
            "Difference [95% interval]": effect.finding.interval,
            "Verdict": VERDICTS[effect.finding.verdict],
            "After Holm's correction": VERDICTS[effect.finding.corrected_verdict],
            "Pairs": str(effect.pairs),
        }
        for effect in found
    ]
    text = (
        f"{METRIC_TITLES[case.metric]}: the mean difference over all pairs of methods that differ only in that factor."
    )
    return Table(pd.DataFrame(rows), f"{text} {caption(case, spread=False)}")
