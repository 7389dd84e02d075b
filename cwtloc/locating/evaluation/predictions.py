"""The table of predictions: all that evaluation sees of any method."""

from pathlib import Path

import numpy as np
import pandas as pd

from cwtloc.files import unguard_cell
from cwtloc.survey.places import NAMES, Places, area_names
from cwtloc.survey.survey import Survey

GROUPS = ("device", "month")  # labels by which a report also breaks scores down
UNKNOWN = "(unknown)"
# One name on two floors is two places, so a name is right only on the right floor.
_MUST_MATCH = {
    "building": ("building",),
    "floor": ("building", "floor"),
    "room": ("building", "floor", "room"),
    "point": ("building", "floor", "room", "point"),
}


def prediction_table(survey: Survey, answers: pd.DataFrame, places: Places | None = None) -> pd.DataFrame:
    """A row per scan: its visit and spot, `true_…` labels, the answers, and `error_m`.

    If some scans lie in rooms that the model's `places` lack, `unsurveyed` marks them.

    An answer in a room without coordinates has no position. Where the scan has one, the error is that of a
    blind guess: its mean distance to the model's `places`, or else to the survey's scans.
    """
    table = pd.DataFrame({"visit": survey.visits(), "spot": survey.spots()})
    for name in ("scan", "is_copy"):
        if survey.has(name):
            table[name] = survey.labels[name]
    for name in (*NAMES, "x", "y"):
        if survey.has(name) and name in answers:
            table[f"true_{name}"] = survey.labels[name]
    table = pd.concat([table, answers.reset_index(drop=True)], axis="columns")
    if places is not None and "true_room" in table:
        names = [name for name in _MUST_MATCH["room"] if f"true_{name}" in table]
        known = pd.MultiIndex.from_frame(survey.labels[names]).isin(pd.MultiIndex.from_frame(places.table[names]))
        if (unsurveyed := ~known & survey.labels[names].notna().all(axis="columns")).any():
            table["unsurveyed"] = unsurveyed
    if "true_x" in table:
        frame = survey.frame()
        offsets = frame.to_metres(answers[["x", "y"]].to_numpy(float)) - frame.to_metres(survey.coordinates())
        table["error_m"] = np.hypot(*offsets.T)
        guesses = frame.to_metres(survey.coordinates() if places is None else places.table[["x", "y"]].to_numpy(float))
        for row in np.flatnonzero(table["error_m"].isna() & table["true_x"].notna()):
            truth = frame.to_metres(table.loc[row, ["true_x", "true_y"]].to_numpy(float))
            table.loc[row, "error_m"] = np.nanmean(np.hypot(*(guesses - truth).T))
    return table


def true_labels(table: pd.DataFrame) -> pd.DataFrame:
    """The `true_…` columns, under the labels' own names."""
    return table.filter(regex="^true_").rename(columns=lambda name: name.removeprefix("true_"))


def hits(table: pd.DataFrame, name: str) -> pd.Series:
    """Per scan, 1 if `name` is right, 0 if wrong, NaN if its true value is unknown."""
    if f"true_{name}" not in table:
        return pd.Series(np.nan, index=table.index)
    right = pd.Series(True, index=table.index)
    for part in _MUST_MATCH[name]:
        if f"true_{part}" in table:
            # A room whose floor the survey never gave is right by its name alone.
            untold = table[f"true_{part}"].isna() | (table[part].isna() & (part != name))
            right &= (table[part] == table[f"true_{part}"]) | untold
    return right.astype(float).where(table[f"true_{name}"].notna())


def finest_name(table: pd.DataFrame) -> str | None:
    """The label that `confidence` is about, if the table knows its true value."""
    name = next((name for name in ("point", "room", "floor", "building") if name in table), None)
    return name if f"true_{name}" in table else None


def class_names(table: pd.DataFrame, name: str, among: pd.DataFrame | None = None) -> pd.DataFrame:
    """`true` and `predicted` names of the labelled scans, as `area_names` gives them.

    A wrong guess for a scan whose status is `unknown` was never given as an answer, so it is called that.
    """
    table = table[table[f"true_{name}"].notna()]
    parts = [part for part in _MUST_MATCH[name] if f"true_{part}" in table]
    truths = true_labels(table)[parts]
    known = pd.concat([truths, table[parts], *([] if among is None else [among.reindex(columns=parts)])])
    true, predicted = (area_names(each, name, known).fillna("(none)") for each in (truths, table[parts]))
    predicted = predicted.mask(table.reindex(columns=["status"])["status"] == "unknown", UNKNOWN)
    return pd.DataFrame({"true": true, "predicted": predicted.mask(hits(table, name) == 1, true)})


def read_predictions(path: Path) -> pd.DataFrame:
    text = ["device", *NAMES, *(f"true_{name}" for name in NAMES)]
    table = pd.read_csv(path, dtype=dict.fromkeys(text, "str"), keep_default_na=False, na_values=[""])
    for name in table.columns.intersection(text):
        table[name] = table[name].map(unguard_cell, na_action="ignore")
    return table
