"""The error map: every scan on its floor's plan, coloured by its error."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from scipy.spatial import KDTree

from cwtloc.comparison.cases import Case
from cwtloc.comparison.pool import Pool, predictions_of
from cwtloc.evaluation.predictions import hits
from cwtloc.report.style import PAGE_HEIGHT_IN, WIDTH_IN, legible, pages, panels, wrapped
from cwtloc.survey.frame import Frame
from cwtloc.survey.places import place_name
from cwtloc.text import counted

GOLDEN_ANGLE = np.pi * (3 - 5**0.5)
FAR_FROM_ORIGIN = 1e4  # such coordinates are shown from the site's centre
COLOURED_SHARE = 0.98  # of errors; the largest all get the last colour
FLOOR_COLUMNS = ["true_building", "true_floor"]


def error_map(case: Case, pool: Pool, beside: Sequence[Pool] = ()) -> list[Figure]:
    """One pass over the test scans, with a panel for each floor. It shares its colours with the maps of `beside`."""
    everything, survey = predictions_of(pool.passes[0]), case.record.survey
    table = everything.dropna(subset="error_m")
    truth = table[["true_x", "true_y"]].to_numpy()
    if survey.degrees or np.abs(truth).max() > FAR_FROM_ORIGIN:
        truth = Frame.around(truth, survey.degrees).to_metres(truth)
    floors = table.reindex(columns=FLOOR_COLUMNS).rename(columns=lambda name: name.removeprefix("true_"))
    table = table.assign(
        east=truth[:, 0],
        north=truth[:, 1],
        panel=[place_name(floor) for floor in floors.to_dict("records")],
        wrong_floor=hits(table, "floor" if "true_floor" in table else "building") == 0,
    )
    groups = sorted(table.groupby("panel"), key=lambda group: _naturally(str(group[0])))
    notes = [f"Each of {counted(len(table), 'test scan')} is drawn where it was taken."]
    notes += ["Those at one position are spread around it."] * int(table.duplicated(["panel", "east", "north"]).any())
    notes += ["A cross with a red edge got the wrong floor."] * int(table["wrong_floor"].any())
    notes += [f"Not drawn, for lack of coordinates: {len(everything) - len(table):,}."] * (len(everything) > len(table))
    notes += [f"This is the first of {len(pool.passes)} {case.spread}."] * (len(pool.passes) > 1)

    extents = np.array([np.ptp(_outline(scans, survey.plan), axis=0) for _, scans in groups])
    aspect = float(np.clip(np.median((extents[:, 1] + 1) / (extents[:, 0] + 1)), 0.2, 2))
    columns = min(len(groups), 1 if aspect < 0.35 else 2 if aspect < 0.9 or len(groups) == 4 else 3)
    height_in = min(5.5, aspect * (WIDTH_IN - 0.9 - 0.45 * columns) / columns + 0.75)
    errors = pd.concat(predictions_of(each.passes[0])["error_m"] for each in {pool, *beside})
    top, least_span_m = float(errors.quantile(COLOURED_SHARE) or errors.max() or 1), float(extents.max()) / 2
    colours, figures = ScalarMappable(Normalize(0, top), "viridis_r"), []
    for part, which in pages(groups, columns * max(1, int((PAGE_HEIGHT_IN - 1) / height_in)), "floors"):
        title = f"Errors of {pool.name} on the plan: {case.title}{which}"
        figure, axes = panels(title, " ".join(notes), len(part), columns, height_in)
        for number, ((floor, scans), axis) in enumerate(zip(part, axes, strict=True)):
            _draw_floor(axis, scans, colours, survey.plan, 3 * len(scans) ** 0.5 * columns, least_span_m)
            mean = f"{floor}: " * (len(groups) > 1) + f"mean {scans['error_m'].mean():.1f} m"
            wrong = f", {scans['wrong_floor'].sum():,} wrong floor" * int(scans["wrong_floor"].any())
            axis.set(xlabel="x, m" * (number + columns >= len(part)), ylabel="y, m" * (number % columns == 0))
            axis.set_title(f"{wrapped(mean, 96 // columns)}\n{counted(len(scans), 'scan')}{wrong}")
        beyond = "max" if table["error_m"].max() > top else "neither"
        figure.colorbar(colours, ax=axes, extend=beyond, shrink=0.8, aspect=30, panchor=False).ax.set_title("error, m")
        figures.append(figure)
    return figures


def _naturally(name: str) -> list[Any]:
    """A key that sorts floor 10 after floor 9."""
    return [int(part) if number % 2 else part for number, part in enumerate(re.split(r"(-?\d+)", name))]


def _outline(scans: pd.DataFrame, plan: dict[str, Any] | None) -> np.ndarray:
    """(points, 2) all that a panel must show."""
    return np.concatenate([scans[["east", "north"]], np.reshape(plan["walls"] if plan else [], (-1, 2))])


def _spread(scans: pd.DataFrame) -> np.ndarray:
    """(scans, 2) positions, with repeats on a sunflower spiral that stays clear of the next position."""
    positions = scans[["east", "north"]].to_numpy()
    distinct, at_position = np.unique(positions, axis=0), scans.groupby(["east", "north"])
    gap = np.median(KDTree(distinct).query(distinct, 2)[0][:, 1]) if len(distinct) > 1 else 1.0
    nth, most = at_position.cumcount().to_numpy(), at_position.size().max()
    angles = nth * GOLDEN_ANGLE
    return positions + 0.42 * gap * np.sqrt(nth / most)[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])


def _draw_floor(
    axis: Axes,
    scans: pd.DataFrame,
    colours: ScalarMappable,
    plan: dict[str, Any] | None,
    crowding: float,
    least_span_m: float,
) -> None:
    scans = scans.sort_values("error_m", kind="stable")  # the large errors lie on top
    if plan:
        axis.add_collection(LineCollection(list(np.reshape(plan["walls"], (-1, 2, 2))), colors="0.3", linewidths=1.2))
        for room, position in plan["rooms"].items():
            axis.annotate(legible(room), position, (0, -22), textcoords="offset points", ha="center", color="0.3")
    positions, wrong = _spread(scans), scans["wrong_floor"].to_numpy()
    size, filled = float(np.clip(1100 / crowding, 3, 36)), colours.to_rgba(scans["error_m"].to_numpy())
    x, y = positions.T
    axis.scatter(x[~wrong], y[~wrong], size, filled[~wrong], lw=0, rasterized=len(scans) > 5000)
    axis.scatter(x[wrong], y[wrong], max(14, 1.8 * size), filled[wrong], marker="X", edgecolor="#e8112d", lw=0.45)
    outline = np.concatenate([_outline(scans, plan), positions])
    span = np.ptp(outline, axis=0).max()
    margin = max(0.04 * span, (least_span_m - span) / 2, 0.3)
    (west, south), (east, north) = outline.min(axis=0) - margin, outline.max(axis=0) + margin
    axis.set(xlim=(west, east), ylim=(south, north), aspect="equal", facecolor="0.96")
