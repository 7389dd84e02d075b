"""Figures of accuracy: bars, confusion matrices, precision and recall."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from cwtloc.evaluation.scores import confusion_counts, per_class
from cwtloc.report.published import published_accuracy
from cwtloc.report.style import COLOURS, panels, short
from cwtloc.runs.comparison import METRIC_TITLES, Case, Pool, shown

MOST_BARS = 40
MOST_NAMED_CLASSES = 20
MOST_NUMBERED_CLASSES = 8
BAR_HEIGHT_IN = 0.22


def bars_for(title: str, case: Case) -> tuple[Figure, list[Pool]]:
    """A figure with a row for each of the best methods, the best on top."""
    pools = case.pools[:MOST_BARS]
    cut = f" (best {len(pools)} of {len(case.pools)})" if len(pools) < len(case.pools) else ""
    figure, (axis,) = panels(f"{title}: {case.title}{cut}", height_in=1.1 + BAR_HEIGHT_IN * len(pools))
    axis.set_yticks(range(len(pools)), [short(pool.name) for pool in pools])
    axis.set_ylim(len(pools) - 0.4, -0.6)
    axis.grid(axis="x", alpha=0.3)
    axis.set_axisbelow(True)
    return figure, pools


def accuracy(case: Case) -> Figure:
    figure, pools = bars_for("Ranking", case)
    axis, metric = figure.axes[0], case.metric
    rows = range(len(pools))
    axis.barh(rows, [shown(pool.mean(metric), metric) for pool in pools], 0.7, color=COLOURS[5], label="mean")
    values, heights = np.array([(value, row) for row in rows for value in pools[row].values(metric)]).T
    axis.scatter(shown(values, metric), heights, s=9, color="black", label="each seed", clip_on=False)
    figures = [(value, row) for row in rows if (value := published_accuracy(case, pools[row]))]
    if figures:
        label = "published, on the paper's own survey"
        values, heights = np.array(figures).T
        axis.scatter(values, heights, s=28, marker="D", facecolor="none", edgecolor=COLOURS[1], label=label)
    axis.set(xlabel=METRIC_TITLES[metric], xlim=(0, 100 if case.higher_is_better else None))
    figure.legend(loc="outside lower center", ncols=3)
    return figure


def confusion_matrices(case: Case, pools: list[Pool], name: str) -> Figure:
    counts = [confusion_counts(pool.predictions(), name) for pool in pools]
    classes = pd.Index(sorted({label for table in counts for label in (*table["true"], *table["predicted"])}))
    columns = 4 if len(classes) <= MOST_NUMBERED_CLASSES else 3
    title = f"Confusion between {len(classes):,} {name}s, in % of the true {name}'s scans: {case.title}"
    figure, axes = panels(title, len(pools), columns, height_in=2.5 if len(pools) > 3 and columns == 4 else 3.1)
    for pool, table, axis in zip(pools, counts, axes, strict=True):
        rows, cols = classes.get_indexer(table["true"]), classes.get_indexer(table["predicted"])
        shares = (100 * table["scans"] / table.groupby("true")["scans"].transform("sum")).to_numpy()
        axis.set_title(short(pool.name, 34))
        if len(classes) > MOST_NAMED_CLASSES:
            # Cells would be under a pixel wide, so each becomes a dot.
            order = shares.argsort()
            drawn = axis.scatter(
                cols[order], rows[order], c=shares[order], s=4, cmap="viridis_r", vmin=0, vmax=100, linewidths=0
            )
            axis.set(xlim=(-1, len(classes)), ylim=(len(classes), -1), aspect="equal")
            continue
        matrix = np.zeros((len(classes), len(classes)))
        matrix[rows, cols] = shares
        image = axis.imshow(matrix, cmap="Blues", vmin=0, vmax=100)
        labels = [short(label, 14) for label in classes]
        axis.set_xticks(range(len(classes)), labels, rotation=90 if max(map(len, labels)) > 2 else 0, fontsize=7)
        axis.set_yticks(range(len(classes)), labels, fontsize=7)
        if len(classes) <= MOST_NUMBERED_CLASSES:
            for row, col, share in zip(rows, cols, shares, strict=True):
                axis.text(
                    col,
                    row,
                    f"{share:.0f}",
                    ha="center",
                    va="center",
                    color="white" if share > 55 else "black",
                    fontsize=8,
                )
    if len(classes) > MOST_NUMBERED_CLASSES:
        figure.colorbar(drawn if len(classes) > MOST_NAMED_CLASSES else image, ax=axes, shrink=0.5, label="%")
    figure.supxlabel(f"predicted {name}", fontsize=9)
    figure.supylabel(f"true {name}", fontsize=9)
    return figure


def precision_and_recall(case: Case, pools: list[Pool], name: str) -> Figure:
    tables = [per_class(pool.predictions(), name).query("scans > 0").set_index(name) for pool in pools]
    classes, title = tables[0].index, f"Precision and recall of each {name}, in %: {case.title}"
    if len(classes) > MOST_NAMED_CLASSES:
        figure, axes = panels(title, 2, 2)
        for measure, axis in zip(("precision", "recall"), axes, strict=True):
            for pool, table, colour in zip(pools, tables, COLOURS, strict=False):
                axis.plot(np.sort(100 * table[measure].fillna(0))[::-1], color=colour, label=short(pool.name, 40))
            axis.set(ylabel=measure, xlabel=f"{name}s, best first", ylim=(-2, 102))
        figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
        return figure
    columns = 2 if len(classes) <= MOST_NUMBERED_CLASSES else 1
    figure, axes = panels(title, 2, columns, height_in=0.9 + BAR_HEIGHT_IN * len(pools))
    for measure, axis in zip(("precision", "recall"), axes, strict=True):
        values = 100 * np.array([table[measure].reindex(classes) for table in tables], dtype=float)
        axis.imshow(values, cmap="Blues", vmin=0, vmax=100, aspect="auto")
        for (row, column), value in np.ndenumerate(values):
            text = "–" if np.isnan(value) else f"{value:.0f}"
            axis.text(column, row, text, ha="center", va="center", color="white" if value > 55 else "black", fontsize=8)
        labels = [short(label, 14) for label in classes]
        axis.set_xticks(range(len(classes)), labels, rotation=45 if max(map(len, labels)) > 4 else 0)
        axis.set_yticks(range(len(pools)), [short(pool.name, 36) for pool in pools])
        axis.set_title(measure)
    return figure
