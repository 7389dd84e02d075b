"""Tables with a row for each room or point. Their counts are of one pass over the test scans."""

from collections.abc import Sequence

import pandas as pd

from cwtloc.locating.evaluation.scores import confusion_counts, per_class
from cwtloc.report.selection import Selection
from cwtloc.report.table import Table
from cwtloc.research.comparison.cases import Case
from cwtloc.research.comparison.pool import Pool

MOST_IN_MATRIX = 20
MOST_ROWS = 40


def _per_pass(pool: Pool, table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(method=pool.name, scans=(table["scans"] / len(pool.passes)).round(2))


def _averaged(case: Case) -> str:
    return f" Counts are means over {case.spread}." * bool(case.spread)


def _count_text(count: float) -> str:
    return f"{round(count, 1):,.10g}"


def confusions(case: Case, pools: Sequence[Pool], name: str) -> dict[Pool, Table]:
    """Each method's matrix, or with many classes its commonest mistakes. The CSVs have every method's cells."""
    counts = {pool: _per_pass(pool, confusion_counts(pool.predictions(), name)) for pool in case.pools}
    data = pd.concat(counts.values())[["method", "true", "predicted", "scans"]].assign(Survey=case.title)
    return {pool: _confusions(case, f"{pool.name} on {case.title}", counts[pool], name, data) for pool in pools}


def _confusions(case: Case, title: str, own: pd.DataFrame, name: str, data: pd.DataFrame) -> Table:
    classes = sorted({*own["true"], *own["predicted"]})
    if len(classes) <= MOST_IN_MATRIX:
        matrix = own.pivot_table("scans", "true", "predicted").reindex(index=classes, columns=classes).fillna(0)
        cells = matrix.map(_count_text).reset_index(names=f"True {name}", allow_duplicates=True)
        bold = frozenset((row, row + 1) for row in range(len(classes)))
        return Table(cells, f"{title}: scans by true and predicted {name}.{_averaged(case)}", bold, data)
    mistakes = own[own["true"] != own["predicted"]]
    cells = (mistakes if len(mistakes) else own).nlargest(MOST_ROWS, "scans")[["true", "predicted", "scans"]]
    which = f"the {len(cells)} commonest of {len(mistakes):,} kinds of mistake" if len(mistakes) else "no mistakes"
    caption = f"{title}: {which} among {len(classes):,} {name}s; the CSV has every cell.{_averaged(case)}"
    return Table(cells.assign(scans=cells["scans"].map(_count_text)), caption, data=data)


def precision_and_recall(case: Case, selection: Selection, name: str) -> Table:
    tables = {pool: _per_pass(pool, per_class(pool.predictions(), name)) for pool in case.pools}
    data = pd.concat(tables.values())[["method", name, "scans", "precision", "recall"]].round(3)
    first = tables[selection.pools[0]].query("scans > 0")
    worst = first.nsmallest(MOST_ROWS, "recall").sort_index()
    columns = [worst[name].rename(name.capitalize()), worst["scans"].map(_count_text).rename("Scans")]
    for pool in selection.pools:
        percent = 100 * tables[pool].set_index(name).reindex(worst[name])[["precision", "recall"]]
        texts = percent.map("{:.0f}".format, na_action="ignore").fillna("–").astype(str).agg(" / ".join, axis="columns")
        columns.append(pd.Series(texts.to_numpy(), worst.index, name=pool.name))
    cut = f" The {len(worst)} {name}s of {len(first):,} with the best method's lowest recall." * (
        len(worst) < len(first)
    )
    caption = f"{case.title}: precision / recall, in %.{cut}{_averaged(case)} {selection.note}"
    return Table(pd.concat(columns, axis="columns"), caption.strip(), data=data.assign(Survey=case.title))
