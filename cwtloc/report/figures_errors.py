"""Figures of errors: same room or other, their distribution, and where they fall."""

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from cwtloc.report.figures_scores import bars_for
from cwtloc.report.style import COLOURS, panels, short
from cwtloc.runs.comparison import Case, Pool
from cwtloc.survey.frame import Frame
from cwtloc.survey.places import place_name

MOST_FLOORS = 6
MOST_LINES = 300  # on one floor


def room_errors(case: Case) -> Figure:
    figure, pools = bars_for("Wrong points", case)
    axis, rows = figure.axes[0], range(len(pools))
    same, other = ([100 * pool.mean(f"{where}_room_error_rate") for pool in pools] for where in ("same", "other"))
    axis.barh(rows, other, 0.7, color=COLOURS[1], label="in another room")
    axis.barh(rows, same, 0.7, left=other, color=COLOURS[5], label="in the same room")
    axis.set_xlabel("% of test scans")
    figure.legend(loc="outside lower center", ncols=2)
    return figure


def error_distribution(case: Case, pools: list[Pool]) -> Figure:
    figure, (axis,) = panels(f"Distribution of errors: {case.title}", height_in=4)
    reach = 0.0
    for number, pool in enumerate(pools):
        errors = pool.predictions()["error_m"].dropna()
        reach = max(reach, errors.quantile(0.97))
        style = "-" if number < len(COLOURS) else "--"
        shares = errors.round(3).value_counts(normalize=True).sort_index().cumsum()
        colour, label = COLOURS[number % len(COLOURS)], short(pool.name, 40)
        axis.step([0, *shares.index], [0, *shares], where="post", color=colour, linestyle=style, label=label)
    axis.set(
        xlabel="error, m",
        ylabel="share of test scans within it",
        xlim=(-reach / 100, 1.05 * reach or 1),
        ylim=(0, 1.01),
    )
    axis.grid(alpha=0.3)
    axis.legend(loc="lower right", ncols=1 + (len(pools) > 6))
    return figure


def floor_plan(case: Case, pool: Pool) -> Figure:
    """One run's errors, as lines from the truth to the answer, on the floors with the most test scans."""
    table = pool.runs[0].predictions.dropna(subset="error_m")
    survey = case.record.survey
    truth, answer = table[["true_x", "true_y"]].to_numpy(), table[["x", "y"]].to_numpy()
    if survey.degrees or np.abs(truth).max() > 1e4:
        frame = Frame.around(truth, survey.degrees)
        truth, answer = frame.to_metres(truth), frame.to_metres(answer)
    floors = table.reindex(columns=["true_building", "true_floor"]).rename(columns=lambda name: name[5:])
    names = np.array([place_name(floor) for floor in floors.to_dict("records")])
    floors, counts = np.unique(names, return_counts=True)
    busiest = sorted(floors[np.argsort(-counts, kind="stable")[:MOST_FLOORS]])
    figure, axes = panels(
        f"Errors of {short(pool.name)} on the plan: {case.title}", len(busiest), 2 + (len(busiest) > 4), 3.9
    )
    for floor, axis in zip(busiest, axes, strict=True):
        here = names == floor
        lines, repeats = np.unique(np.stack([truth[here], answer[here]], axis=1), axis=0, return_counts=True)
        picked = np.random.default_rng(0).permutation(len(lines))[:MOST_LINES]
        if plan := survey.plan:
            axis.add_collection(
                LineCollection(list(np.reshape(plan["walls"], (-1, 2, 2))), colors="0.3", linewidths=1.5)
            )
            for room, (x, y) in plan["rooms"].items():
                axis.annotate(room, (x, y), xytext=(0, -12), textcoords="offset points", ha="center", color="0.3")
        for (start, end), count in zip(lines[picked], repeats[picked], strict=True):
            if (start != end).any():
                # Bent, so that mistakes between points in one row do not hide each other.
                arrow = {"arrowstyle": "-", "color": COLOURS[1], "alpha": 0.5, "linewidth": 0.7 * np.sqrt(count)}
                bend = {"connectionstyle": "arc3,rad=0.4"} if case.task == "point" else {}
                axis.annotate("", end, start, arrowprops={**arrow, **bend, "shrinkA": 0, "shrinkB": 0})
        axis.update_datalim(lines[picked].reshape(-1, 2))
        xs, ys = np.unique(lines[picked, 0], axis=0).T
        axis.scatter(xs, ys, s=10, color=COLOURS[0], zorder=4)
        sampled = f", {len(picked)} of {len(lines):,} drawn" if len(picked) < len(lines) else ""
        axis.set(xlabel="x, m", ylabel="y, m", title=(f"{floor}{sampled}" if len(floors) > 1 else sampled[2:]))
        axis.set_aspect("equal", adjustable="datalim")
    figure.supxlabel(
        "A dot is a true position; a line leads from it to the answer, thicker where repeated.", fontsize=9
    )
    return figure
