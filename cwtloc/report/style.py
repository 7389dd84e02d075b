"""What all figures share."""

import math
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
WIDTH_IN = 9.0
SETTINGS: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 9,
    "figure.titlesize": 11,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "text.parse_math": False,  # a $ in a room's name is just a $
    "pdf.fonttype": 42,
}


def panels(title: str, count: int = 1, columns: int = 1, height_in: float = 3.5) -> tuple[Figure, list[Axes]]:
    """A titled figure with `count` axes, `height_in` to a row."""
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    figure = Figure(figsize=(WIDTH_IN, rows * height_in + 0.4), layout="constrained")
    figure.suptitle(title, wrap=True)
    return figure, [figure.add_subplot(rows, columns, number + 1) for number in range(count)]


def short(name: str, limit: int = 64) -> str:
    """Shortened in the middle, since similar names differ at either end."""
    return name if len(name) <= limit else f"{name[: limit // 2 - 1]}…{name[-(limit // 2) :]}"
