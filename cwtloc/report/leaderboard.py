"""One table of methods × surveys."""

from collections import Counter

import numpy as np
import pandas as pd

from cwtloc.report.table import Table
from cwtloc.research.comparison.cases import Case
from cwtloc.research.comparison.pool import format_score, unit_of


def column_titles(cases: list[Case]) -> list[str]:
    """Each case by its survey alone, where that tells them apart."""
    surveys = Counter(case.record.survey.name for case in cases)
    return [case.title if surveys[case.record.survey.name] > 1 else case.record.survey.name for case in cases]


def leaderboard(cases: list[Case]) -> Table | None:
    """Methods are ranked on the scores as shown, so that what looks like a tie is one."""
    titles = [f"{title}, {unit_of(case.metric)}" for title, case in zip(column_titles(cases), cases, strict=True)]
    scores: dict[str, dict[str, str]] = {}
    times: dict[str, dict[str, float]] = {}
    for title, case in zip(titles, cases, strict=True):
        scores[title] = {pool.name: format_score(pool.mean(case.metric), case.metric) for pool in case.pools}
        times[title] = {pool.name: pool.cost("seconds") for pool in case.pools}
    texts, seconds = pd.DataFrame(scores), pd.DataFrame(times)
    if min(texts.shape) < 2 or (texts.notna().sum() < 2).all():
        return None
    losses = texts.astype(float) * [-1 if case.higher_is_better else 1 for case in cases]
    complete = losses.notna().all(axis="columns")
    complete &= complete.sum() > 1
    ranks = losses[complete].rank().mean(axis="columns").reindex(losses.index)
    order = ranks.sort_index().sort_values(kind="stable").index
    summary = {
        "Mean rank": ranks.map("{:.1f}".format, na_action="ignore"),
        "Fitting, s": seconds.sum(axis="columns", skipna=False).map("{:,.0f}".format, na_action="ignore"),
    }
    cells = pd.concat([pd.DataFrame(summary), texts], axis="columns").loc[order].fillna("–")
    best = pd.concat([ranks.eq(ranks.min()), complete & False, losses.eq(losses.min())], axis="columns").loc[order]
    caption = (
        "Mean error in m, or % of rooms or points right; the best is bold. "
        "Fitting is one fit on each survey, added up."
        + " Ranks are among the methods that have every survey."
        * (not complete.all())
    )
    bold = frozenset((row, column + 1) for row, column in np.argwhere(best.to_numpy()).tolist())
    return Table(cells.rename_axis("Method").reset_index(), caption, bold)
