"""Figures of a survey: its coverage, and how strong its APs are where."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from cwtloc.report.floors import Plan, by_floor, mark_spots
from cwtloc.report.style import COLOURS, labels, pages, panels
from cwtloc.survey import health
from cwtloc.survey.places import area_names
from cwtloc.survey.scan import ENOUGH_SCANS
from cwtloc.survey.survey import Survey
from cwtloc.text import counted

STRONG_DBM = -65
FEWEST_MAPS, MOST_MAPS = 6, 36
ROOMS_PER_PAGE, MOST_ROOMS = 40, 200
POSITION = ["panel", "east", "north"]
_DBM_COLOURS = Normalize(-95, -35), "viridis"


def coverage(survey: Survey, plan: Plan, spots: pd.DataFrame | None) -> list[Figure]:
    scans = plan.placed(survey.labels)
    points = scans.groupby(POSITION, as_index=False).size()
    top = max(2, int(np.ceil(points["size"].quantile(0.98))))
    colours = ScalarMappable(Normalize(0, top), "viridis_r")

    def paint(axis: Axes, own: pd.DataFrame, size: float) -> str:
        axis.scatter(own["east"], own["north"], 1.5 * size, colours.to_rgba(own["size"].to_numpy()), lw=0)
        mark_spots(axis, own, spots)
        return f"{counted(own['size'].sum(), 'scan')} at {counted(len(own), 'position')}"

    note = "The numbers are where to scan next. " * (spots is not None)
    note += f"Not drawn, for lack of coordinates: {counted(len(survey) - len(scans), 'scan')}." * (
        len(scans) < len(survey)
    )
    beyond = "max" if points["size"].max() > top else "neither"
    figures = plan.figures("Coverage", note, by_floor(points), paint, colours, "scans", beyond)
    for figure in figures:
        figure.axes[-1].yaxis.set_major_locator(MaxNLocator(integer=True))
    return figures


def _strong_access_points(survey: Survey) -> tuple[list[str], str]:
    """All the strong ones, or as many as are shown; and a note on what that leaves out."""
    heard = survey.heard
    ranked = pd.Series(heard.dbm).groupby(heard.columns).max().sort_values(ascending=False, kind="stable")
    strong = int((ranked >= STRONG_DBM).sum())
    chosen, note = list(ranked.index[: max(strong, FEWEST_MAPS)]), f"The strongest of {len(ranked):,}."
    if strong > MOST_MAPS:
        loud, weights, chosen = heard.keep(heard.dbm >= STRONG_DBM), np.ones(len(heard)), []
        scans = loud.scans()
        for _ in range(MOST_MAPS):
            gains = np.bincount(loud.columns, weights[scans])
            gains[chosen] = -1
            chosen.append(gains.argmax())
            # Covered scans count for less, so that one router's networks do not fill the page.
            weights[scans[loud.columns == chosen[-1]]] /= 10
        note = f"{MOST_MAPS} of the {strong:,} that reach {STRONG_DBM} dBm, chosen to cover the site."
    names = [survey.access_points[column] for column in chosen]
    return names, note if len(names) < len(ranked) else "All that were heard."


def access_point_maps(survey: Survey, plan: Plan) -> list[Figure]:
    scans = plan.placed(survey.labels)
    placed = survey.take(scans.index.to_numpy())
    names, note = _strong_access_points(placed)
    if not names:
        return []
    dbm = pd.DataFrame(placed.readings(names), scans.index).groupby([scans[key] for key in POSITION]).mean()
    groups, several = [], scans["panel"].nunique() > 1
    for column, name in enumerate(labels(names, 30)):
        floor = dbm[column].groupby("panel").apply(lambda own: own.nlargest(3).mean()).idxmax()
        own = dbm.loc[[floor], column].rename("dbm").reset_index().sort_values("dbm", na_position="first")
        groups.append((name + f"\n{floor}" * several, own))
    colours = ScalarMappable(*_DBM_COLOURS)

    def paint(axis: Axes, own: pd.DataFrame, size: float) -> str:
        filled = np.where(own[["dbm"]].isna(), (0.8, 0.8, 0.8, 1), colours.to_rgba(own["dbm"].to_numpy()))
        axis.scatter(own["east"], own["north"], 1.5 * size, filled, lw=0)
        return ""

    note += " Grey is unheard." + " Each is shown on the floor where it is strongest." * several
    return plan.figures("Strong access points", note, groups, paint, colours, "dBm", "both", "access points")


def _rooms(survey: Survey) -> tuple[list[health.RoomCount], str]:
    rooms = health.room_counts(survey)
    if len(rooms) <= MOST_ROOMS:
        return rooms, ""
    return sorted(rooms, key=lambda room: room.scans)[
        :MOST_ROOMS
    ], f" The {MOST_ROOMS} of {len(rooms):,} with the fewest scans."


def room_coverage(survey: Survey) -> list[Figure]:
    (rooms, note), figures = _rooms(survey), []
    for part, which in pages(rooms, ROOMS_PER_PAGE, "rooms") if rooms else []:
        title = f"Different scans in each {'room' if survey.has('room') else 'area'}{which}"
        figure, (axis,) = panels(title, f"The line is at {ENOUGH_SCANS}.{note}", height_in=0.6 + 0.2 * len(part))
        counts = [room.distinct_scans for room in part]
        bars = axis.barh(range(len(part)), counts, color=[COLOURS[count < ENOUGH_SCANS] for count in counts])
        axis.bar_label(
            bars, [f" {count:,} in {counted(room.visits, 'visit')}" for count, room in zip(counts, part, strict=True)]
        )
        axis.axvline(ENOUGH_SCANS, color="0.4", linestyle=":", zorder=0)
        axis.set_yticks(range(len(part)), labels(room.name for room in part))
        axis.set(ylim=(len(part) - 0.4, -0.6), xlim=(0, 1.3 * max(*counts, ENOUGH_SCANS)))
        axis.xaxis.set_major_locator(MaxNLocator(integer=True))
        figures.append(figure)
    return figures


def access_points_by_room(survey: Survey) -> list[Figure]:
    (names, note), (rooms, cut), figures = _strong_access_points(survey), _rooms(survey), []
    dbm = pd.DataFrame(survey.readings(names)).groupby(area_names(survey.labels)).mean()
    for part, which in pages([room.name for room in rooms], ROOMS_PER_PAGE, "rooms") if rooms and names else []:
        title = f"Strong access points, by {'room' if survey.has('room') else 'area'}{which}"
        figure, (axis,) = panels(title, f"{note} Grey is unheard.{cut}", height_in=1.7 + 0.2 * len(part))
        drawn = axis.imshow(dbm.loc[list(part)], _DBM_COLOURS[1], _DBM_COLOURS[0], aspect="auto")
        axis.set_facecolor("0.8")
        axis.set_xticks(range(len(names)), labels(names, 20), rotation=90, fontsize=7.5)
        axis.set_yticks(range(len(part)), labels(part, 30))
        figure.colorbar(drawn, extend="both", aspect=max(6, len(part))).ax.set_title("dBm")
        figures.append(figure)
    return figures
