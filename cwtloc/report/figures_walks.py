"""Walks on the plan: where they went, and where the tracker put them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from cwtloc.locating.evaluation.predictions import true_labels
from cwtloc.report.floors import Plan
from cwtloc.report.style import COLOURS, panels, wrapped
from cwtloc.text import counted

MOST_WALKS, MOST_SCANS, FEWEST_SCANS = 9, 60, 3
_STYLES: dict[str, dict[str, Any]] = {
    "scan by scan": {"color": "0.6", "linestyle": "", "marker": ".", "markersize": 4},
    "live": {"color": COLOURS[1], "linewidth": 1},
    "whole walk": {"color": COLOURS[0], "linewidth": 1.4},
}


def walks(tables: Mapping[str, pd.DataFrame], times_s: np.ndarray, plan: Plan) -> list[Figure]:
    """`tables` has the predictions of each way, by its name. The walks range from the best tracked to the worst."""
    whole = tables["whole walk"].iloc[np.argsort(times_s, kind="stable")].dropna(subset=["true_x", "x"])
    found = [walk.index[:MOST_SCANS] for _, walk in whole.groupby("visit") if walk["spot"].nunique() >= FEWEST_SCANS]
    if not found:
        return []
    ranked = sorted(found, key=lambda rows: whole.loc[rows, "error_m"].mean())
    shown = [ranked[number] for number in np.unique(np.linspace(0, len(ranked) - 1, MOST_WALKS).round().astype(int))]
    note = f"{len(shown)} of {counted(whole['visit'].nunique(), 'walk')}: of those with {FEWEST_SCANS} points or more, "
    note += "a range from the best tracked to the worst" if len(shown) < len(ranked) else "all"
    note += (
        f". Up to {MOST_SCANS} scans with coordinates of each. A ring is the start. Mean errors: {', '.join(tables)}."
    )
    figure, axes = panels("Walks on the plan", note, len(shown), 3, 2.4 if len(shown) > 2 else 3.6)
    for rows, axis in zip(shown, axes, strict=True):
        truth = plan.placed(true_labels(whole.loc[rows]))
        axis.plot(truth["east"], truth["north"], "k", marker="o", markevery=[0], markerfacecolor="w", label="true")
        for way, table in tables.items():
            answers = plan.placed(table.loc[rows])
            axis.plot(answers["east"], answers["north"], label=way, **_STYLES[way])
        errors = ", ".join(f"{table.loc[rows, 'error_m'].mean():.1f}" for table in tables.values())
        floor = f"{wrapped(truth['panel'].iloc[0], 24)}\n" * ("floor" in truth)
        axis.set_aspect("equal", "datalim")
        axis.set_title(f"{floor}{errors} m")
        plan.mark_axes(axis, titles_x=False, titles_y=False)
    figure.supxlabel(plan.axis_titles[0])
    figure.supylabel(plan.axis_titles[1])
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside right center")
    return [figure]
