"""What a live update of the tracker costs beside locating the same scan, on a simulated flat and on the mall."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

import cwtloc
from cwtloc.datasets import public
from cwtloc.datasets.simulated import simulate
from cwtloc.survey.survey import Survey
from experiments.benchmarks.measuring import Result, side_by_side

SCANS = 200


def run(folder: Path) -> Iterator[Result]:
    for survey in (simulate("rooms"), public.mall()):
        yield _update_against_locate(survey)


def _update_against_locate(survey: Survey) -> Result:
    locator, names = cwtloc.fit(survey, quick=True, show=len), np.array(survey.access_points)
    rows = [survey.heard.take(np.array([row])) for row in range(SCANS)]
    scans = [dict(zip(names[row.columns].tolist(), row.dbm.tolist(), strict=True)) for row in rows]
    ages = [
        None if row.ages_s is None else dict(zip(scan, row.ages_s.tolist(), strict=True))
        for scan, row in zip(scans, rows, strict=True)
    ]

    def follow() -> None:
        tracker = cwtloc.Tracker(locator)
        for number, (scan, ages_s) in enumerate(zip(scans, ages, strict=True)):
            tracker.update(scan, 2.0 * number, ages_s, (1.0, 0.5))

    seconds = side_by_side({"update": follow, "locate": lambda: list(map(locator.locate, scans, ages))})
    detail = "; ".join(f"{name}: {1000 * taken / SCANS:.2f} ms" for name, taken in seconds.items())
    return Result(
        f"a live update, its locate included, on {survey.name}",
        seconds["update"] / seconds["locate"],
        "× a locate",
        most=2,
        detail=detail,
    )
