"""Figures of errors: same room or other, and their distribution."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.figure import Figure

from cwtloc.report.figures_scores import bar_figures
from cwtloc.report.selection import Selection
from cwtloc.report.style import COLOURS, add_legend, line_style, panels
from cwtloc.research.comparison.cases import Case

SHOWN_SHARE = 0.97  # of each method's errors, at the least


def room_errors(case: Case) -> list[Figure]:
    figures = []
    for figure, axis, pools in bar_figures("Wrong points", case):
        same, other = ([100 * pool.mean(f"{where}_room_error_rate") for pool in pools] for where in ("same", "other"))
        axis.barh(range(len(pools)), other, 0.7, color=COLOURS[1], label="in another room")
        axis.barh(range(len(pools)), same, 0.7, left=other, color=COLOURS[5], label="in the same room")
        axis.set_xlabel("% of test scans")
        figure.legend(loc="outside lower center", ncols=2)
        figures.append(figure)
    return figures


def error_distribution(case: Case, selection: Selection) -> list[Figure]:
    errors = [pool.predictions()["error_m"].dropna() for pool in selection.pools]
    return [error_curves(f"Distribution of errors: {case.title}", selection.note, errors, selection.names)]


def error_curves(title: str, note: str, errors: Sequence[pd.Series], names: Sequence[str] = ()) -> Figure:
    reach, largest = 1.05 * max(each.quantile(SHOWN_SHARE) for each in errors) or 1, max(each.max() for each in errors)
    note = f"{note} " + f"The axis stops short of the largest error, {largest:,.1f} m." * int(largest > reach)
    figure, (axis,) = panels(title, note.strip())
    for number, own in enumerate(errors):
        shares = own.round(3).value_counts(normalize=True).sort_index().cumsum()
        axis.step([0, *shares.index], [0, *shares], where="post", **line_style(number))
    axis.set(xlabel="error, m", ylabel="share of test scans within it", xlim=(-reach / 100, reach), ylim=(0, 1.01))
    axis.grid(alpha=0.3)
    add_legend(figure, axis.lines, names)
    return figure
