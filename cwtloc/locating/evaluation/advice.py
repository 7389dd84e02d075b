"""What to do next, given a model's answers for a labelled survey."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from cwtloc.locating.evaluation.evaluation import Evaluation
from cwtloc.locating.evaluation.predictions import class_names, finest_name
from cwtloc.locating.evaluation.scores import per_class
from cwtloc.survey import coverage
from cwtloc.survey.advice import MOST_SPOTS, Advice, too_few_access_points, where_to_scan
from cwtloc.survey.places import FLOOR_GAP_M
from cwtloc.text import counted, listed

GOOD_RECALL = 0.9
LEAST_REACH_M = 2.0  # of the scans that one new survey point would help
MOST_CANDIDATES = 2000


def model_advice(evaluation: Evaluation) -> Advice:
    spots = _worst_spots(evaluation) if "error_m" in evaluation.table else Advice([])
    steps = [*too_few_access_points(evaluation.survey), *_weak_rooms(evaluation.table), *spots.steps]
    if areas := sorted({area for relying in evaluation.gone.values() for area in relying}):
        steps.append(f"Scan again where access points have gone: {listed(areas)}.")
    refit = "Then fit again with the old and new scans together, and evaluate on later ones."
    return Advice(
        [*steps, refit] if steps else ["Nothing stands out. Evaluate again when routers move or change."], spots.spots
    )


def _weak_rooms(table: pd.DataFrame) -> Iterator[str]:
    if "unsurveyed" in table:
        yield f"Survey what the model lacks: {listed(sorted(set(table.loc[table['unsurveyed'], 'true_room'])))}."
        table = table[~table["unsurveyed"]]
    name = "room" if "true_room" in table else finest_name(table)
    if name is None or not table[f"true_{name}"].notna().any():
        return
    weak = per_class(table, name).query("scans > 0 and recall < @GOOD_RECALL").sort_values("recall", kind="stable")
    mistakes = class_names(table, name).query("true != predicted").groupby("true")["predicted"]
    items = [
        f"{own} ({recall:.0%} right, most often taken for {mistakes.get_group(own).mode()[0]})"
        for own, recall in zip(weak[name], weak["recall"], strict=True)
    ]
    if items:
        which = f"these {name}s" if items[1:] else f"this {name}"
        yield f"Take more scans all over {which}: {listed(items, MOST_SPOTS)}."


def _worst_spots(evaluation: Evaluation) -> Advice:
    """Where errors above the median add up to the most."""
    scans = coverage.positions(evaluation.survey)
    errors_m = evaluation.table["error_m"].to_numpy()[scans.index]
    points = np.column_stack([scans["east"], scans["north"], scans["floor_number"] * FLOOR_GAP_M])
    reach_m, excess_m = max(LEAST_REACH_M, float(np.median(errors_m))), errors_m - np.median(errors_m)
    candidates = np.argsort(-errors_m, kind="stable")[:MOST_CANDIDATES]
    around = KDTree(points).query_ball_point(points[candidates], reach_m)
    gains, chosen, reasons = np.array([excess_m[rows].sum() for rows in around]), list[int](), []
    while len(chosen) < MOST_SPOTS and (gains.max() > 0 or not chosen):
        best = int(gains.argmax())
        chosen.append(candidates[best])
        reasons.append(
            f"{errors_m[around[best]].mean():.1f} m out on average, over {counted(len(around[best]), 'scan')}"
        )
        gains[np.linalg.norm(points[candidates] - points[chosen[-1]], axis=1) <= 2 * reach_m] = -np.inf
    return where_to_scan(
        evaluation.survey, scans.iloc[chosen], "Scan around the spots with the largest errors", reasons
    )
