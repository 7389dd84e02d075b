"""Scores on parts of the test scans: those of each device, or of each month."""

import pandas as pd

from cwtloc.research.comparison.cases import Case
from cwtloc.research.comparison.intervals import scan_scores
from cwtloc.research.comparison.pool import Pool


def scores_by(case: Case, pools: list[Pool], label: str) -> tuple[pd.DataFrame, pd.Series] | None:
    """A row for each value of the label and a column for each method; and each row's test scans. None for one row."""
    tables = {pool: table for pool in pools if label in (table := pool.predictions())}
    scores = pd.DataFrame(
        {pool.name: scan_scores(table, case.metric).groupby(table[label]).mean() for pool, table in tables.items()}
    )
    if len(scores) < 2:
        return None
    pool, table = next(iter(tables.items()))
    return scores, table[label].value_counts().reindex(scores.index) / len(pool.passes)
