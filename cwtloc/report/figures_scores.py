"""Figures of accuracy: bars, confusion matrices, precision and recall."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure

from cwtloc.locating.evaluation.scores import confusion_counts, per_class
from cwtloc.report.published import published_accuracy
from cwtloc.report.selection import MOST_IN_DETAIL, Selection
from cwtloc.report.style import COLOURS, add_legend, labels, line_style, pages, panels, wrapped
from cwtloc.research.comparison.cases import Case
from cwtloc.research.comparison.pool import METRIC_TITLES, Pool, format_score, shown
from cwtloc.text import counted

MOST_BARS = 40
MOST_NAMED_CLASSES = 24
MOST_NUMBERED_CLASSES = 8
BAR_HEIGHT_IN = 0.19


def rows_figure(title: str, names: Sequence[str], note: str = "") -> tuple[Figure, Axes]:
    """A figure with a row for each name, the first on top."""
    figure, (axis,) = panels(title, note, height_in=0.9 + BAR_HEIGHT_IN * len(names))
    axis.set_yticks(range(len(names)), labels(names))
    axis.set_ylim(len(names) - 0.4, -0.6)
    axis.grid(axis="x", alpha=0.3)
    axis.set_axisbelow(True)
    return figure, axis


def bar_figures(title: str, case: Case) -> Iterator[tuple[Figure, Axes, Sequence[Pool]]]:
    for pools, part in pages(case.pools, MOST_BARS, "methods"):
        yield *rows_figure(f"{title}: {case.title}{part}", [pool.name for pool in pools]), pools


def accuracy(case: Case) -> list[Figure]:
    figures, metric = [], case.metric
    for figure, axis, pools in bar_figures("Ranking", case):
        means = np.array([pool.mean(metric) for pool in pools])
        underfitted = np.array([pool.underfitted for pool in pools])
        for mask, colour, label in ((~underfitted, COLOURS[5], "score"), (underfitted, "0.78", "score, underfitted")):
            if mask.any():
                axis.barh(np.flatnonzero(mask), shown(means[mask], metric), 0.75, color=colour, label=label)
        for row, mean in enumerate(means):
            axis.annotate(format_score(mean, metric), (0, row), (3, 0), textcoords="offset points", va="center")
        if case.spread:
            values, rows = np.array([(value, row) for row, pool in enumerate(pools) for value in pool.values(metric)]).T
            axis.scatter(shown(values, metric), rows, s=7, color="black", label=case.spread, clip_on=False)
        if known := [(value, row) for row, pool in enumerate(pools) if (value := published_accuracy(case, pool))]:
            values, rows = np.array(known).T
            axis.scatter(values, rows, 24, "none", marker="D", edgecolor=COLOURS[1], label="published, other survey")
        axis.set(xlabel=METRIC_TITLES[metric], xlim=(0, 100 if case.higher_is_better else None))
        if len(axis.get_legend_handles_labels()[0]) > 1 or underfitted.any():
            figure.legend(loc="outside lower center", ncols=4, columnspacing=1)
        figures.append(figure)
    return figures


def confusion_matrices(case: Case, selection: Selection, name: str) -> list[Figure]:
    counts = {pool: confusion_counts(pool.predictions(), name) for pool in selection.pools}
    classes = pd.Index(sorted({label for table in counts.values() for label in (*table["true"], *table["predicted"])}))
    named, ticks = len(classes) <= MOST_NAMED_CLASSES, labels(classes, 20)
    longest = max(map(len, ticks)) if named else 0
    wide = len(selection.pools) <= 4 or longest > 8 or (named and len(classes) > 16)
    columns, figures = 1 if longest > 8 and len(selection.pools) < 3 else 2 if wide else 3, []
    title = f"Confusion between {len(classes):,} {name}s, in % of the true {name}'s scans: {case.title}"
    note = selection.note + f" The {name}s are in the order of their names." * (not named)
    for pools, part in pages(selection.pools, 6 if wide else MOST_IN_DETAIL, "methods"):
        height_in = 4.0 if min(columns, len(pools)) == 1 else 2.9 if wide else 2.15
        figure, axes = panels(title + part, note, len(pools), columns, height_in)
        for number, (pool, axis) in enumerate(zip(pools, axes, strict=True)):
            drawn = _draw_confusion(axis, counts[pool], classes)
            axis.set_title(wrapped(pool.name, 32 if wide else 24))
            if named:
                axis.set_xticks(range(len(classes)), ticks, rotation=90 * (longest > 2), fontsize=7.5)
                axis.set_yticks(range(len(classes)), ticks, fontsize=7.5)
            axis.tick_params(labelleft=number % columns == 0, labelbottom=number + columns >= len(pools), length=2)
        if len(classes) > MOST_NUMBERED_CLASSES:
            figure.colorbar(drawn, ax=axes, shrink=0.6, aspect=30, label="%")
        figure.supxlabel(f"predicted {name}")
        figure.supylabel(f"true {name}")
        figures.append(figure)
    return figures


def confusion_matrix(table: pd.DataFrame, name: str) -> Figure:
    """Of one table of predictions. Where there are too many classes to name, of those that are most confused."""
    counts = confusion_counts(table, name)
    counts["share"] = counts["scans"] / counts.groupby("true")["scans"].transform("sum")
    worst_first = counts.assign(right=counts["true"] == counts["predicted"]).sort_values(
        ["right", "share"], ascending=[True, False]
    )
    classes = pd.unique(worst_first[["true", "predicted"]].to_numpy().ravel())
    shown = pd.Index(sorted(classes[:MOST_NAMED_CLASSES]))
    which = (
        counted(len(classes), name)
        if len(shown) == len(classes)
        else f"the {len(shown)} most confused of {len(classes):,} {name}s"
    )
    title = f"Confusion between {which}, in % of the true {name}'s scans"
    ticks = labels(shown, 30)
    longest = max(map(len, ticks))
    figure, (axis,) = panels(title, "", height_in=min(7, 2.2 + 0.2 * len(shown) + 0.05 * longest))
    figure.colorbar(_draw_confusion(axis, counts, shown), shrink=0.8, label="%", panchor=False)
    axis.set(xlabel=f"predicted {name}", ylabel=f"true {name}")
    axis.set_xticks(range(len(shown)), ticks, rotation=90 * (longest > 2))
    axis.set_yticks(range(len(shown)), ticks)
    return figure


def _draw_confusion(axis: Axes, counts: pd.DataFrame, classes: pd.Index) -> ScalarMappable:
    rows, columns = classes.get_indexer(counts["true"]), classes.get_indexer(counts["predicted"])
    shares = (100 * counts["scans"] / counts.groupby("true")["scans"].transform("sum")).to_numpy()
    if len(classes) > MOST_NAMED_CLASSES:  # cells could be under a pixel wide, so each becomes a dot
        axis.set(xlim=(-1, len(classes)), ylim=(len(classes), -1), aspect="equal")
        order, size = shares.argsort(), max(3, (110 / len(classes)) ** 2)
        return axis.scatter(columns[order], rows[order], size, shares[order], cmap="viridis_r", vmin=0, vmax=100, lw=0)
    matrix = np.zeros((len(classes), len(classes)))
    shown = (rows >= 0) & (columns >= 0)
    matrix[rows[shown], columns[shown]] = shares[shown]
    if len(classes) <= MOST_NUMBERED_CLASSES:
        _write_cells(axis, matrix, matrix > 0)
    return axis.imshow(matrix, cmap="Blues", vmin=0, vmax=100)


def _write_cells(axis: Axes, percent: np.ndarray, wanted: np.ndarray) -> None:
    for row, column in np.argwhere(wanted):
        value = percent[row, column]
        text = "–" if np.isnan(value) else "<1" if 0 < value < 0.5 else f"{value:.0f}"
        colour = "white" if value > 55 else "black"
        axis.text(column, row, text, ha="center", va="center", color=colour, fontsize=8)


def precision_and_recall(case: Case, selection: Selection, name: str) -> list[Figure]:
    tables = [per_class(pool.predictions(), name).query("scans > 0").set_index(name) for pool in selection.pools]
    classes, title = tables[0].index, f"Precision and recall of each {name}, in %: {case.title}"
    names = labels(selection.names)
    if len(classes) > MOST_NAMED_CLASSES:
        figure, axes = panels(title, selection.note, 2, 2, 2.6)
        for measure, axis in zip(("precision", "recall"), axes, strict=True):
            for number, table in enumerate(tables):
                axis.plot(np.sort(100 * table[measure].fillna(0))[::-1], **line_style(number))
            axis.set(ylabel=measure, xlabel=f"{name}s, best first", ylim=(-2, 102))
        add_legend(figure, axes[0].lines, selection.names)
        return [figure]
    columns, ticks = 2 if len(classes) <= MOST_NUMBERED_CLASSES else 1, labels(classes, 20)
    longest = max(map(len, ticks))
    figure, axes = panels(title, selection.note, 2, columns, 0.6 + 0.07 * longest + BAR_HEIGHT_IN * len(names))
    for number, (measure, axis) in enumerate(zip(("precision", "recall"), axes, strict=True)):
        values = 100 * np.array([table[measure].reindex(classes) for table in tables], dtype=float)
        axis.imshow(values, cmap="Blues", vmin=0, vmax=100, aspect="auto")
        _write_cells(axis, values, np.ones(values.shape, bool))
        axis.set_xticks(range(len(classes)), ticks, rotation=90 * (longest > 3))
        axis.set_yticks(range(len(names)), names)
        axis.tick_params(labelleft=number % columns == 0)
        axis.set_title(measure)
    return [figure]
