"""A study's runs as one small CSV, as kept in experiments/results: python -m experiments.tables RUNS_DIR"""

import sys
from pathlib import Path

import pandas as pd

from cwtloc.report.tables import ERROR_TITLES
from cwtloc.report.tables_review import COSTS
from cwtloc.research.comparison.cases import cases_of
from cwtloc.research.comparison.pool import METRIC_TITLES
from cwtloc.research.comparison.studies import find_studies
from cwtloc.research.runs.record import find_runs

HONESTY = ("radius_coverage", "surveyed_room_accuracy", "surveyed_sure_rate", "unsurveyed_sure_rate")
TITLES = {**METRIC_TITLES, **{metric: ERROR_TITLES[metric] for metric in HONESTY}, "unknown_rate": "Unknown, %"}


def main() -> None:
    cases = cases_of(find_runs(Path(sys.argv[1])))
    intervals = {finding.first: finding.interval for study in find_studies(cases) for finding in study.findings}
    rows = [
        {
            "Survey": case.title,
            "Method": pool.name,
            **{title: pool.text(metric) or None for metric, title in TITLES.items()},
            "Minus the baseline": intervals.get(pool),
            "On validation": pool.text(f"val_{case.metric}"),
            "On training": pool.text(f"train_{case.metric}"),
            "Underfitted": pool.underfitted or None,
            "Runs": len(pool.runs),
            **{title: round(factor * pool.cost(name), 3) for name, (title, factor, _) in COSTS.items()},
            "Code": pool.record.hashes.code,
        }
        for case in cases
        for pool in case.pools
    ]
    print(pd.DataFrame(rows).dropna(axis="columns", how="all").to_csv(index=False), end="")


if __name__ == "__main__":
    main()
