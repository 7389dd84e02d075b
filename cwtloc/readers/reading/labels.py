"""A table's labels."""

import re
from typing import Any

import numpy as np
import pandas as pd

from cwtloc.readers import times
from cwtloc.readers.plan import Plan
from cwtloc.readers.table import BLANKS, Column
from cwtloc.survey.identifiers import canonical_identifier
from cwtloc.survey.survey import TYPED_TIME
from cwtloc.survey.units import DEGREES, metres_in

Rows = np.ndarray | slice


def coordinates(roles: dict[str, Column]) -> list[Column]:
    """East and north, or none."""
    return [roles[role] for role in ("x", "y", "longitude", "latitude") if role in roles]


def read_labels(roles: dict[str, Column], plan: Plan, rows: Rows, with_typed_times: bool) -> pd.DataFrame:
    """A row for each of these rows of the table. y is in the unit of x."""
    labels: dict[str, Any] = {
        role: _texts(roles[role], rows, role in ("floor", "building"))
        for role in ("room", "point", "device", "visit", "floor", "building")
        if role in roles
    }
    if "receiver" in roles and "device" in roles:  # receivers may spell one MAC differently
        labels["device"] = labels["device"].map(canonical_identifier, na_action="ignore")
    if "room" in roles and roles["room"].name.lower() == "spaceid":
        labels["room"] = labels["room"].where(labels["room"] != "0")  # UJIIndoorLoc's "no room"
    if time := times.time_column(roles):
        labels["time"] = times.seconds_of_rows(time, plan.units["time"], rows)
        if with_typed_times:
            labels[TYPED_TIME] = _texts(time, rows)
    if axes := coordinates(roles):
        x, y = (column.numbers[column.codes[rows]] for column in axes)
        if plan.units.get("x") == DEGREES:  # 0, 0 is what a phone gives without a fix
            x, y = np.where((x == 0) & (y == 0), np.nan, [x, y])
        elif "x" in plan.units:
            y = y * ((metres_in(plan.units["y"]) or 1) / (metres_in(plan.units["x"]) or 1))
        labels |= {"x": x, "y": y}
    return pd.DataFrame(labels, index=range(len(next(iter(roles.values())).codes[rows])))


def _texts(column: Column, rows: Rows, whole_numbers: bool = False) -> pd.Series:
    """The cells as typed. With `whole_numbers`, 2.0 is 2 and NA is empty."""
    texts = list(column.texts)
    if whole_numbers:
        texts = ["" if text.lower() in BLANKS else re.sub(r"^(-?\d+)[.,]0+$", r"\1", text) for text in texts]
    return pd.Series(pd.array([text or None for text in texts], "str")[column.codes[rows]])
