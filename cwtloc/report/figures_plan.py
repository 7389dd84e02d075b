"""The error map: every scan on its floor's plan, coloured by its error."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from scipy.spatial import KDTree

from cwtloc.locating.evaluation.predictions import hits, true_labels
from cwtloc.report.floors import Plan, by_floor, mark_spots
from cwtloc.research.comparison.cases import Case
from cwtloc.research.comparison.pool import Pool, predictions_of
from cwtloc.text import counted

GOLDEN_ANGLE = np.pi * (3 - 5**0.5)
COLOURED_SHARE = 0.98  # of errors; the largest all get the last colour


def error_map(case: Case, pool: Pool, beside: Sequence[Pool] = ()) -> list[Figure]:
    """One pass over the test scans. It shares its colours with the maps of `beside`."""
    table, survey = predictions_of(pool.passes[0]), case.record.survey
    plan = Plan.of(table[["true_x", "true_y"]].to_numpy(), survey.degrees, survey.metres_per_unit, survey.plan)
    errors_m = pd.concat(predictions_of(each.passes[0])["error_m"] for each in {pool, *beside})
    note = f"This is the first of {len(pool.passes)} {case.spread}." * (len(pool.passes) > 1)
    return errors_on_plan(f"Errors of {pool.name} on the plan: {case.title}", note, table, plan, errors_m)


def errors_on_plan(
    title: str, note: str, table: pd.DataFrame, plan: Plan, errors_m: pd.Series, spots: pd.DataFrame | None = None
) -> list[Figure]:
    """A table of predictions, with colours that span `errors_m`."""
    truth = true_labels(table)
    wrong_floor = hits(table, "floor" if "true_floor" in table else "building") == 0
    scans = plan.placed(truth.assign(error_m=table["error_m"], wrong_floor=wrong_floor).dropna(subset="error_m"))
    notes = [f"Each of {counted(len(scans), 'test scan')} is drawn where it was taken."]
    notes += ["Those at one position are spread around it."] * int(scans.duplicated(["panel", "east", "north"]).any())
    notes += ["A cross with a red edge got the wrong floor."] * int(scans["wrong_floor"].any())
    notes += [f"Not drawn, for lack of coordinates: {len(table) - len(scans):,}."] * (len(table) > len(scans))
    top = float(errors_m.quantile(COLOURED_SHARE) or errors_m.max() or 1)
    colours = ScalarMappable(Normalize(0, top), "viridis_r")

    def paint(axis: Axes, own: pd.DataFrame, size: float) -> str:
        own = own.sort_values("error_m", kind="stable")  # the large errors lie on top
        (x, y), wrong, filled = (
            _spread(own).T,
            own["wrong_floor"].to_numpy(),
            colours.to_rgba(own["error_m"].to_numpy()),
        )
        axis.scatter(x[~wrong], y[~wrong], size, filled[~wrong], lw=0, rasterized=len(own) > 5000)
        axis.scatter(x[wrong], y[wrong], max(14, 1.8 * size), filled[wrong], marker="X", edgecolor="#e8112d", lw=0.45)
        mark_spots(axis, own, spots)
        floors = f", {wrong.sum():,} wrong floor" * int(wrong.any())
        return f"mean {own['error_m'].mean():.1f} m\n{counted(len(own), 'scan')}{floors}"

    beyond = "max" if scans["error_m"].max() > top else "neither"
    return plan.figures(title, " ".join([*notes, note]).strip(), by_floor(scans), paint, colours, "error, m", beyond)


def _spread(scans: pd.DataFrame) -> np.ndarray:
    """(scans, 2) positions, with repeats on a sunflower spiral that stays clear of the next position."""
    positions = scans[["east", "north"]].to_numpy()
    distinct, at_position = np.unique(positions, axis=0), scans.groupby(["east", "north"])
    gap = np.median(KDTree(distinct).query(distinct, 2)[0][:, 1]) if len(distinct) > 1 else 1.0
    nth, most = at_position.cumcount().to_numpy(), at_position.size().max()
    angles = nth * GOLDEN_ANGLE
    return positions + 0.42 * gap * np.sqrt(nth / most)[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
