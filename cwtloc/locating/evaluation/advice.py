"""What to do next, given a model's answers for a labelled survey."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from cwtloc.locating.evaluation.evaluation import Evaluation
from cwtloc.locating.evaluation.predictions import class_names, finest_name
from cwtloc.survey import coverage
from cwtloc.survey.advice import MOST_SPOTS, Advice, too_few_access_points, where_to_scan
from cwtloc.survey.places import FLOOR_GAP_M
from cwtloc.text import counted, listed

GOOD_RECALL = 0.9
LEAST_REACH_M = 2.0  # of the scans that one new survey point would help
MOST_CANDIDATES = 2000


def model_advice(evaluation: Evaluation) -> Advice:
    if evaluation.was_learnt:
        other = "Evaluate on scans that the model has not learnt from, best of all from another day."
        return Advice([*too_few_access_points(evaluation.survey), other])
    spots = _worst_spots(evaluation) if "error_m" in evaluation.table else Advice([])
    steps = [*too_few_access_points(evaluation.survey), *_weak_rooms(evaluation), *spots.steps]
    if areas := sorted({area for relying in evaluation.gone.values() for area in relying}):
        steps.append(f"Scan again where access points have gone: {listed(areas)}.")
    steps += [
        "Then fit again with the old and new scans together, and evaluate on later ones. "
        "If a router has moved or been replaced, scans without labels are enough: give them to `fit --recent`."
    ] * bool(steps)
    if untested := [room.room for room in evaluation.rooms if not room.scans]:
        steps.append(f"Test the {counted(len(untested), 'room')} that these scans say nothing of: {listed(untested)}.")
    return Advice(steps or ["Nothing stands out. Evaluate again when routers move or change."], spots.spots)


def _weak_rooms(evaluation: Evaluation) -> Iterator[str]:
    table = evaluation.table
    name = "room" if "true_room" in table else finest_name(table)
    if name is None:
        return
    names = class_names(table, name, evaluation.places.table)
    unsurveyed = table.reindex(columns=["unsurveyed"])["unsurveyed"].eq(True)[names.index]
    if unsurveyed.any():
        yield f"Survey what the model lacks: {listed(sorted(set(names['true'][unsurveyed])))}."
    silent = (
        pd.Series(evaluation.survey.heard.counts() == 0)[names.index].groupby(names["true"]).transform("mean") > 0.5
    )
    if silent.any():
        yield f"Add an access point near {listed(sorted(set(names['true'][silent])))}, where most scans hear nothing."
    names = names[~unsurveyed & ~silent]
    recall = (names["true"] == names["predicted"]).groupby(names["true"]).mean().sort_values(kind="stable")
    mistakes = names.query("true != predicted").groupby("true")["predicted"]
    items = [
        f"{own} ({share:.0%} right, most often taken for {mistakes.get_group(own).mode()[0]})"
        for own, share in recall[recall < GOOD_RECALL].items()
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
