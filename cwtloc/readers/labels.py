"""A table's labels."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from cwtloc.errors import UserError
from cwtloc.readers import cells, names, times
from cwtloc.readers.columns import Column
from cwtloc.readers.damage import Damage, DamagedRowsError
from cwtloc.readers.options import ReadOptions
from cwtloc.readers.table import Table
from cwtloc.survey.survey import TYPED_TIME
from cwtloc.survey.units import metres_in

WIDEST_SITE_DEGREES = 0.5


@dataclass(frozen=True, eq=False)
class Labels:
    """`table` has a row for each of the table's. The unit of x and y is as for a `Survey`."""

    table: pd.DataFrame
    degrees: bool = False
    metres_per_unit: float | None = None
    notes: list[str] = field(default_factory=list)


def read_labels(table: Table, roles: dict[str, Column], options: ReadOptions) -> Labels:
    labels = pd.DataFrame(index=range(len(table)))
    for role in ("room", "point", "device", "visit", "floor", "building"):
        if role in roles:
            labels[role] = pd.Series(
                cells.labels(roles[role], whole_numbers=role in ("floor", "building")), dtype="str"
            )
    if "room" in roles and roles["room"].name.lower() == "spaceid":
        labels["room"] = labels["room"].where(labels["room"] != "0")  # UJIIndoorLoc's "no room"
    if time := _time_column(roles):
        labels["time"] = times.seconds(table, time, options.dates)
        if options.has_model:
            labels[TYPED_TIME] = pd.Series(cells.labels(time), dtype="str")
    east, north = roles.get("x") or roles.get("longitude"), roles.get("y") or roles.get("latitude")
    if east is None or north is None:
        if lone := east or north:
            raise UserError(
                f"{table.source} has one coordinate, {lone.name!r}, without the other: name the other with "
                f"--column NAME={'y' if east else 'x'}, or use --column '{lone.name}=ignore'."
            )
        return Labels(labels)
    labels["x"], labels["y"] = cells.numbers(table, east), cells.numbers(table, north)
    if (halves := (labels["x"].isna() != labels["y"].isna()).to_numpy()).any():
        cause = f" has only one of {east.name!r} and {north.name!r}"
        raise DamagedRowsError(
            table.source, halves, Damage(table.row_numbers[halves.argmax()], cause, "fill in both or neither")
        )
    return _with_unit(table, labels, east, north, "longitude" in roles, options)


def _with_unit(
    table: Table, labels: pd.DataFrame, east: Column, north: Column, is_longitude: bool, options: ReadOptions
) -> Labels:
    x_unit, y_unit = (names.unit_of(column.name) for column in (east, north))
    if x_metres := metres_in(x_unit) or metres_in(y_unit):
        labels["y"] *= (metres_in(y_unit) or x_metres) / x_metres
        return Labels(labels, metres_per_unit=x_metres)
    if x_unit.startswith(("px", "pixel")) and not options.unit:
        raise UserError(f"{table.source} has coordinates in pixels: give a pixel's size, as in --unit 2.5cm.")
    if not (is_longitude or x_unit.startswith(("deg", "°"))) or (labels[["x", "y"]].abs().max() > [180, 90]).any():
        return Labels(labels)  # perhaps projected, as in UJIIndoorLoc
    if (no_fix := (labels[["x", "y"]] == 0).all(axis="columns")).any():
        labels.loc[no_fix, ["x", "y"]] = np.nan
    if (labels[["x", "y"]].max() - labels[["x", "y"]].min() > WIDEST_SITE_DEGREES).any():
        raise UserError(
            f"{table.source}: as degrees, {east.name!r} and {north.name!r} span over 50 km: give each site a file "
            f"of its own, or if they are metres use --column '{east.name}=x' --column '{north.name}=y'."
        )
    return Labels(
        labels, True, notes=[f"{table.source}: longitude and latitude 0 count as no position."] * bool(no_fix.any())
    )


def _time_column(roles: dict[str, Column]) -> Column | None:
    """The time, with a separate column of dates joined to it."""
    date, time = roles.get("date"), roles.get("time")
    if date is None or time is None or not all(":" in text[:3] for text in time.texts if text):
        return time or date
    days = np.array([text.removesuffix(" 00:00:00") for text in date.texts], dtype=object)[date.codes]
    codes, texts = pd.factorize(days + " " + time.cells())
    return Column.of(date.name, texts, codes)
