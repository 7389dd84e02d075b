"""Smoothing on WiFine's walks: choose on its validation walks, then report on its test walks.

python -m experiments.tracking MODEL.onnx [--search]

The model comes from `cwtloc train experiment=recommended data=wifine export=true`.
"""

import argparse

import pandas as pd

from cwtloc import Locator
from cwtloc.evaluation.predictions import hits, prediction_table
from cwtloc.inference.tracking import Smoothing, track_survey
from cwtloc.survey import public
from cwtloc.survey.survey import Survey


def measure(walks: Survey, answers: pd.DataFrame) -> dict[str, float]:
    """A wrong floor change is a change of answer, within a walk, to a floor that the walker is not on."""
    table = prediction_table(walks, answers).dropna(subset="floor")
    previous = table.groupby("visit")["floor"].shift()
    changed = previous.notna() & (table["floor"] != previous)
    return {
        "scans": len(table),
        "wrong floor changes": int((changed & (table["floor"] != table["true_floor"])).sum()),
        "floor changes": int(changed.sum()),
        "true floor changes": int((previous.notna() & (table["true_floor"] != table["true_floor"].shift())).sum()),
        "floor accuracy, %": round(100 * hits(table, "floor").mean(), 2),
        "mean error, m": round(table["error_m"].mean(), 3),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--search", action="store_true", help="try a grid of settings, on validation walks only")
    options = parser.parse_args()
    locator, survey = Locator.load(options.model), public.wifine()
    if options.search:
        grid = [Smoothing(label_weight=weight) for weight in (0.3, 0.45)]
        grid += [Smoothing(reach_m_per_s=reach) for reach in (1, 2, 3, 5, 8)]
    else:
        grid = [Smoothing()]
    rows = []
    for part in ("validation",) if options.search else ("validation", "test"):
        walks = survey.take((survey.labels["part"] == part).to_numpy())
        rows.append({"walks": part, "smoothing": "none", **measure(walks, locator.locate_all(walks).answers())})
        for smoothing in grid:
            name = repr(smoothing) if options.search else "default"
            rows.append({"walks": part, "smoothing": name, **measure(walks, track_survey(locator, walks, smoothing))})
    print(pd.DataFrame(rows).to_csv(index=False), end="")


if __name__ == "__main__":
    main()
