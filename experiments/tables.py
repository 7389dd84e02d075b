"""A study's runs as one small CSV, as kept in experiments/results: python -m experiments.tables RUNS_DIR"""

import sys
from pathlib import Path

import pandas as pd

from cwtloc.runs.comparison import METRIC_TITLES, cases_of
from cwtloc.runs.record import find_runs

TITLES = {**METRIC_TITLES, "radius_coverage": "Radius coverage, %", "unknown_rate": "Unknown, %"}


def main() -> None:
    rows = [
        {
            "Survey": case.title,
            "Method": pool.name,
            **{title: pool.text(metric) or None for metric, title in TITLES.items()},
            "On validation": pool.text(f"val_{case.metric}"),
            "Seeds": len(pool.runs),
        }
        for case in cases_of(find_runs(Path(sys.argv[1])))
        for pool in case.pools
    ]
    print(pd.DataFrame(rows).dropna(axis="columns", how="all").to_csv(index=False), end="")


if __name__ == "__main__":
    main()
