"""Figures of a study: its intervals, and a grid where two numbers vary."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from cwtloc.report.figures_scores import MOST_BARS, rows_figure
from cwtloc.report.style import COLOURS, pages, panels
from cwtloc.research.comparison.pool import METRIC_TITLES, format_score, shown
from cwtloc.research.comparison.studies import Study, facts_of, variant_name

_COLOURS = {"held": COLOURS[2], "reversed": COLOURS[1], "undecided": "0.45"}
_AXES = {"wavelet.beta": "β", "wavelet.gamma": "γ"}


def intervals(study: Study) -> list[Figure]:
    if not study.findings or study.baseline is None:
        return []
    figures, metric = [], study.case.metric
    for findings, part in pages(study.findings, MOST_BARS, "variants"):
        title = f"Each variant against {variant_name(study.baseline)}: {study.title}{part}"
        names = [variant_name(finding.first) for finding in findings]
        figure, axis = rows_figure(title, names, "Lines are paired 95% intervals, grey where they include zero.")
        for row, finding in enumerate(findings):
            gap, colour = finding.difference, _COLOURS[finding.verdict]
            axis.plot(shown(np.array([gap.low, gap.high]), metric), [row, row], color=colour)
            axis.plot(shown(gap.mean, metric), row, "o", color=colour, markersize=4)
        axis.axvline(0, color="black", linewidth=0.8)
        axis.set_xlabel(f"{METRIC_TITLES[metric]}, minus the baseline's")
        figures.append(figure)
    return figures


def grid(study: Study) -> list[Figure]:
    """Scores over two numeric settings, such as the Morse wavelet's β × γ."""
    settings = pd.DataFrame(facts_of(pool).variant for pool in study.pools).apply(pd.to_numeric, errors="coerce")
    if settings.shape[1] != 2 or settings.isna().any(axis=None) or settings.nunique().min() < 2:
        return []
    (across, down), metric = settings.columns, study.case.metric
    columns, rows = (sorted(settings[key].unique()) for key in (across, down))
    marks = {finding.first: {"held": " ▲", "reversed": " ▼"}.get(finding.verdict, "") for finding in study.findings}
    note = "▲ is clearly better than the baseline and ▼ clearly worse." * bool(marks)
    figure, (axis,) = panels(f"{METRIC_TITLES[metric]}: {study.title}", note, height_in=0.8 + 0.5 * len(rows))
    scores = np.full((len(rows), len(columns)), np.nan)
    for pool, (x, y) in zip(study.pools, settings.to_numpy(), strict=True):
        scores[rows.index(y), columns.index(x)] = shown(pool.mean(metric), metric)
        text = format_score(pool.mean(metric), metric) + (
            "\nbaseline" if pool is study.baseline else marks.get(pool, "")
        )
        axis.text(columns.index(x), rows.index(y), text, ha="center", va="center")
    colours = "YlGn" if study.case.higher_is_better else "YlGn_r"
    figure.colorbar(axis.imshow(scores, cmap=colours, alpha=0.6, aspect="auto", origin="lower"), ax=axis)
    axis.set_xticks(range(len(columns)), [f"{value:g}" for value in columns])
    axis.set_yticks(range(len(rows)), [f"{value:g}" for value in rows])
    axis.set(xlabel=_AXES.get(across, across), ylabel=_AXES.get(down, down))
    return [figure]
