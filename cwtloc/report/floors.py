"""Drawing scans on their floors' plans, a panel for each."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from cwtloc.report.style import PAGE_HEIGHT_IN, WIDTH_IN, legible, pages, panels, wrapped
from cwtloc.survey.frame import Frame
from cwtloc.survey.places import FLOOR_NAMES, place_name

FAR_FROM_ORIGIN_M = 1e4  # such coordinates are drawn from the site's centre
Panel = tuple[str, pd.DataFrame]  # its name, and its scans as `Plan.placed` gives them
Painter = Callable[[Axes, pd.DataFrame, float], str]  # draws scans with markers of a size, and returns a subtitle


class _OwnTicks(MaxNLocator):
    """For an axis in metres: a few ticks at round numbers of the survey's own coordinates."""

    def __init__(self, origin: float, metres_per_unit: float) -> None:
        super().__init__(3, min_n_ticks=1, steps=[1, 2, 5, 10])
        self._origin, self._unit = origin, metres_per_unit

    def tick_values(self, vmin: float, vmax: float) -> list[float]:
        ticks = super().tick_values(vmin / self._unit + self._origin, vmax / self._unit + self._origin)
        return [(tick - self._origin) * self._unit for tick in ticks]

    def label(self, metres: float, _: object = None) -> str:
        return f"{round(metres / self._unit + self._origin, 8):z.10g}"


@dataclass(frozen=True, eq=False)
class Plan:
    """How a site is drawn: in metres, with the survey's own coordinates on the axes. `drawing` is a `Survey.plan`."""

    frame: Frame
    axis_titles: tuple[str, str]
    drawing: dict[str, Any] | None = None

    @classmethod
    def of(cls, coordinates: np.ndarray, degrees: bool, metres_per_unit: float, drawing: dict[str, Any] | None) -> Self:
        frame = Frame.around(coordinates, degrees, metres_per_unit)
        is_near = not degrees and np.nanmax(np.abs(coordinates)) * metres_per_unit <= FAR_FROM_ORIGIN_M
        unit = "m" if metres_per_unit == 1 else f"in units of {metres_per_unit:g} m"
        titles = ("longitude", "latitude") if degrees else (f"x, {unit}", f"y, {unit}")
        return cls(Frame(metres_per_unit=frame.metres_per_unit) if is_near else frame, titles, drawing)

    def placed(self, labels: pd.DataFrame) -> pd.DataFrame:
        """The rows that have `x` and `y`, with `east`, `north` and their floor's name as `panel`."""
        labels = labels.dropna(subset="x")
        east, north = self.frame.to_metres(labels[["x", "y"]].to_numpy(float)).T
        floors = labels.reindex(columns=list(FLOOR_NAMES)).to_dict("records")
        return labels.assign(east=east, north=north, panel=list(map(place_name, floors)))

    def figures(
        self,
        title: str,
        note: str,
        groups: Sequence[Panel],
        paint: Painter,
        colours: ScalarMappable,
        scale: str,
        extend: str = "neither",
        noun: str = "floors",
    ) -> list[Figure]:
        """Pages of panels that share a colour bar, whose title is `scale`."""
        extents = np.array([np.ptp(self._outline(scans), axis=0) for _, scans in groups])
        aspect = float(np.clip(np.median((extents[:, 1] + 1) / (extents[:, 0] + 1)), 0.2, 2))
        fewest = 1 + (len(groups) > 8)
        columns = min(len(groups), fewest if aspect < 0.35 else 1 + fewest if aspect < 0.9 or len(groups) == 4 else 3)
        height_in, figures = min(5.5, aspect * (WIDTH_IN - 0.9 - 0.45 * columns) / columns + 0.75), []
        for part, which in pages(groups, columns * max(1, int((PAGE_HEIGHT_IN - 1) / height_in)), noun):
            figure, axes = panels(title + which, note, len(part), columns, height_in)
            for number, ((name, scans), axis) in enumerate(zip(part, axes, strict=True)):
                self._draw_walls(axis)
                subtitle = paint(axis, scans, float(np.clip(1100 / (3 * len(scans) ** 0.5 * columns), 3, 36)))
                _frame_panel(axis, self._outline(scans), float(extents.max()) / 2)
                self.mark_axes(axis, number + columns >= len(part), number % columns == 0)
                lines = (f"{name}: " * bool(name) + subtitle).strip(": ").split("\n")
                axis.set_title("\n".join(wrapped(line, 84 // columns) for line in lines))
            figure.colorbar(colours, ax=axes, extend=extend, shrink=0.8, aspect=30, panchor=False).ax.set_title(scale)
            figures.append(figure)
        return figures

    def mark_axes(self, axis: Axes, titles_x: bool = True, titles_y: bool = True) -> None:
        """Put the survey's own coordinates on a panel, so that advice can be found on it."""
        axis.set(xlabel=self.axis_titles[0] * titles_x, ylabel=self.axis_titles[1] * titles_y)
        if self.frame == Frame():
            return
        for own, origin, unit in zip(
            (axis.xaxis, axis.yaxis), self.frame.origin, self.frame.metres_per_unit, strict=True
        ):
            own.set_major_locator(ticks := _OwnTicks(origin, unit))
            own.set_major_formatter(ticks.label)
        axis.tick_params("y", labelrotation=90)  # they can be long
        for label in axis.get_yticklabels():
            label.set_verticalalignment("center")

    def _outline(self, scans: pd.DataFrame) -> np.ndarray:
        """(points, 2) all that a panel must show."""
        return np.concatenate(
            [scans[["east", "north"]], np.reshape(self.drawing["walls"] if self.drawing else [], (-1, 2))]
        )

    def _draw_walls(self, axis: Axes) -> None:
        if self.drawing:
            walls = list(np.reshape(self.drawing["walls"], (-1, 2, 2)))
            axis.add_collection(LineCollection(walls, colors="0.3", linewidths=1.2))
            for room, position in self.drawing["rooms"].items():
                axis.annotate(legible(room), position, (0, -22), textcoords="offset points", ha="center", color="0.3")


def by_floor(scans: pd.DataFrame) -> list[Panel]:
    """With floor 10 after floor 9. A lone floor needs no name."""

    def naturally(group: Any) -> list[Any]:
        return [int(part) if number % 2 else part for number, part in enumerate(re.split(r"(-?\d+)", group[0]))]

    groups = sorted(scans.groupby("panel"), key=naturally)
    return [(str(name) * (len(groups) > 1), own) for name, own in groups]


def mark_spots(axis: Axes, scans: pd.DataFrame, spots: pd.DataFrame | None) -> None:
    """Number the spots of some advice, placed like the scans, that lie on their floor."""
    if spots is not None:
        for number, spot in spots[spots["panel"] == scans["panel"].iloc[0]].iterrows():
            ring = {"boxstyle": "circle,pad=0.2", "facecolor": "#ffffffb0", "edgecolor": "black"}
            at, line = (spot["east"], spot["north"]), {"arrowstyle": "-", "shrinkB": 1}
            inward = 11 * np.where(at < scans[["east", "north"]].mean().to_numpy(), 1, -1)  # clear of the title
            axis.annotate(str(number + 1), at, tuple(inward), textcoords="offset points", bbox=ring, arrowprops=line)


def _frame_panel(axis: Axes, outline: np.ndarray, least_span_m: float) -> None:
    outline = np.concatenate([outline, axis.dataLim.get_points()])
    span = np.ptp(outline, axis=0).max()
    margin = max(0.04 * span, (least_span_m - span) / 2, 0.3)
    margins = np.maximum(margin, (0.2 * span - np.ptp(outline, axis=0)) / 2)  # a corridor needs room for its ticks
    (west, south), (east, north) = outline.min(axis=0) - margins, outline.max(axis=0) + margins
    axis.set(xlim=(west, east), ylim=(south, north), aspect="equal", facecolor="0.96")
