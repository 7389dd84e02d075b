"""A table of the report."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True, eq=False)
class Table:
    """Text cells, ready for the page and for LaTeX. The first column names the row.

    Attributes:
        caption: Says what it is about and what it leaves out, so that a file on its own still does.
        bold: Rows and columns of the cells to stress.
        data: What the CSV holds, where that is more than the cells.
    """

    cells: pd.DataFrame
    caption: str = ""
    bold: frozenset[tuple[int, int]] = frozenset()
    data: pd.DataFrame | None = None
