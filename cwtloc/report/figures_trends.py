"""Figures of how a score changes: with a number that a sweep varies, from month to month, and by device."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from cwtloc.report.figures_scores import MOST_BARS, rows_figure
from cwtloc.report.selection import MOST_IN_DETAIL
from cwtloc.report.style import add_legend, line_style, pages, panels
from cwtloc.research.comparison.cases import Case
from cwtloc.research.comparison.effects import as_number, baseline_of, current_pools, factors_of
from cwtloc.research.comparison.pool import METRIC_TITLES, shown
from cwtloc.research.comparison.studies import settings_text

FEWEST_LEVELS = 3  # two make no curve
LOGARITHMIC_FROM = 10  # the ratio of the largest level to the smallest
MARKERS = "osD^vP*X"
_AXES = {"keep_points": "share of the surveyed points kept", "keep_scans": "share of each point's scans kept"}


def over_factors(case: Case) -> Iterator[tuple[str, list[Figure]]]:
    """For each numeric factor, a curve for each method. Other numbers are at a study's baseline, or else averaged."""
    factors = factors_of(case)
    numeric = [factor for factor, levels in factors.items() if None not in map(as_number, levels)]
    for factor in (each for each in numeric if len(factors[each]) >= FEWEST_LEVELS):
        held = {key: value for key, value in baseline_of(case).items() if key in numeric and key != factor}
        rows = [
            (
                float(own[factor]),
                settings_text({key: own[key] for key in factors if key in own and key not in numeric}),
                pool.mean(case.metric),
            )
            for pool in current_pools(case)
            if factor in (own := pool.record.method.factors) and held.items() <= own.items()
        ]
        if not rows:
            continue
        scores = pd.DataFrame(rows, columns=["level", "method", "score"]).pivot_table("score", "level", "method")
        averaged = [key for key in numeric if key != factor and key not in held]
        note = f"With {settings_text(held)}. " * bool(held) + f"Averaged over {', '.join(averaged)}. " * bool(averaged)
        note += f"The first {MOST_IN_DETAIL} of {scores.shape[1]} methods." * (scores.shape[1] > MOST_IN_DETAIL)
        figure = curves(case, scores.iloc[:, :MOST_IN_DETAIL], _AXES.get(factor, factor), note.strip())
        if scores.index.min() > 0 and scores.index.max() >= LOGARITHMIC_FROM * scores.index.min():
            figure.axes[0].set_xscale("log")
        figure.axes[0].set_xticks(scores.index, [f"{level:g}" for level in scores.index])
        figure.axes[0].minorticks_off()
        yield factor, [figure]


def curves(case: Case, scores: pd.DataFrame, across: str, note: str) -> Figure:
    """`scores` has a column for each curve."""
    figure, (axis,) = panels(f"{METRIC_TITLES[case.metric]}, by {across}: {case.title}", note)
    for number, (_, own) in enumerate(scores.items()):
        axis.plot(
            shown(own.dropna(), case.metric),
            marker=MARKERS[number % len(MARKERS)],
            markersize=3.5,
            **line_style(number),
        )
    axis.set(xlabel=across, ylabel=METRIC_TITLES[case.metric])
    axis.xaxis.set_major_locator(MaxNLocator(integer=True))
    axis.grid(alpha=0.3)
    add_legend(figure, axis.lines, list(filter(None, scores.columns)))
    return figure


def by_device(case: Case, scores: pd.DataFrame, scans: pd.Series, note: str) -> list[Figure]:
    figures = []
    for devices, part in pages(list(scans.sort_values(ascending=False, kind="stable").index), MOST_BARS, "devices"):
        title, names = (
            f"{METRIC_TITLES[case.metric]}, by device: {case.title}{part}",
            [f"{each} ({scans[each]:,.0f})" for each in devices],
        )
        figure, axis = rows_figure(title, names, f"Brackets hold each device's test scans. {note}".strip())
        for number, (_, own) in enumerate(scores.loc[list(devices)].items()):
            style = {"marker": MARKERS[number % len(MARKERS)], "markersize": 4, "color": line_style(number)["color"]}
            axis.plot(shown(own, case.metric), range(len(own)), linestyle="", **style)
        axis.set(xlabel=METRIC_TITLES[case.metric], ylabel="device")
        add_legend(figure, axis.lines, list(scores.columns))
        figures.append(figure)
    return figures
