"""What is to be predicted: the room, the reference point or the position."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import InstanceOf

from cwtloc.checks import checked
from cwtloc.errors import UserError
from cwtloc.survey.survey import Survey
from cwtloc.text import counted

Task = Literal["room", "point", "position"]
_NEEDS = {"room": "room labels", "point": "point labels or coordinates", "position": "coordinates"}
_FILLED_FROM_ROOM = ("building", "floor")


@checked
def choose_task(
    survey: InstanceOf[Survey],
    name: Literal["auto", Task] = "auto",
    prefer: Sequence[Task] = ("point", "position", "room"),
) -> str:
    """The named task, checked against the labels; for `auto`, the first preferred one that has its own."""
    own_labels = {"room": survey.has("room"), "point": survey.has("point"), "position": survey.has("x", "y")}
    possible = [task for task in prefer if own_labels[task]]
    if not any(own_labels.values()):
        raise UserError(
            f"{survey.name} says nowhere where its scans were taken: add a room column or x and y "
            "columns, map yours with --column NAME=room, or name rooms after files with --rooms-from files "
            "(data.columns and data.rooms_from when training)."
        )
    if name == "auto":
        if possible[0] == "point" and survey.has("room") and survey.labels["point"].isna().any():
            return possible[1]  # points would leave out the rooms that have none
        return possible[0]
    if not (own_labels[name] or (name == "point" and own_labels["position"])):
        raise UserError(f"task={name} needs {_NEEDS[name]}, which {survey.name} lacks: use task={possible[0]}.")
    return name


def labelled_for(survey: Survey, task: str) -> Survey:
    """The scans that the task can learn from or be scored on. A note counts those left out."""
    survey = complete_floors(survey)
    labels = survey.labels
    placed = ~np.isnan(survey.coordinates()).any(axis=1)
    if task == "point" and not survey.has("point"):
        numbers = survey.groups("building", "floor", "x", "y")
        labels = labels.assign(point=pd.Series([f"P{number + 1:03}" for number in numbers]).where(placed))
        survey = replace(survey, labels=labels)
    if task == "position":
        usable = placed | labels.reindex(columns=["room"])["room"].notna().to_numpy()
    else:
        usable = labels[task].notna().to_numpy()
    if usable.all():
        return survey
    note = f"Left out {(~usable).sum():,} of {counted(len(survey), 'scan')}, with no label for the {task} task."
    return replace(survey.take(usable), notes=(*survey.notes, note))


def classes_of(survey: Survey, task: str) -> np.ndarray:
    """(scans,) the labels that training must not lose. For positions: each floor, with and without coordinates."""
    if task == "position":
        unplaced = np.isnan(survey.coordinates()).any(axis=1)
        return np.unique(2 * survey.groups("building", "floor") + unplaced, return_inverse=True)[1]
    return survey.groups("building", "floor", "room", *(["point"] if task == "point" else []))


def complete_floors(survey: Survey) -> Survey:
    """Give a scan without a floor its room's, so that the room is not split in two."""
    if not survey.has("room"):
        return survey
    labels = survey.labels.copy()
    for name in filter(survey.has, _FILLED_FROM_ROOM):
        by_room = labels.groupby("room")[name]
        labels[name] = labels[name].fillna(by_room.transform("first").where(by_room.transform("nunique") == 1))
    return replace(survey, labels=labels)
