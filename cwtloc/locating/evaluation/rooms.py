"""Each room's score, and what it is taken for."""

from collections.abc import Sequence

import pandas as pd

from cwtloc.locating.evaluation.predictions import class_names, true_labels
from cwtloc.locating.inference.metadata import RoomScore
from cwtloc.survey.places import Places, area_names

COLUMNS = ("Room", "Scans", "Right", "Taken for")
MOST_MISTAKES = 3  # named for each room


def room_names(table: pd.DataFrame, places: Places) -> pd.DataFrame:
    return class_names(table, "room", places.table)


def room_scores(table: pd.DataFrame, places: Places) -> list[RoomScore]:
    """For every room of the predictions or of the model: the worst first, and those without scans last."""
    if "true_room" not in table or "room" not in places.fields:
        return []
    counts: dict[str, dict[str, int]] = {}
    for (true, predicted), scans in (
        room_names(table, places)
        .value_counts()
        .sort_index()
        .sort_values(ascending=False, kind="stable")
        .to_dict()
        .items()
    ):
        counts.setdefault(true, {})[predicted] = scans
    scores = []
    for room, answers in counts.items():
        scans = sum(answers.values())
        mistakes = {other: count / scans for other, count in answers.items() if other != room}
        scores.append(RoomScore(room=room, scans=scans, recall=answers.get(room, 0) / scans, taken_for=mistakes))
    untested = set(area_names(places.table, among=true_labels(table)).dropna()) - counts.keys()
    scores.sort(key=lambda each: (each.recall, each.room))
    return scores + [RoomScore(room=room) for room in sorted(untested)]


def room_cells(room: RoomScore) -> tuple[str, str, str, str]:
    """A row under `COLUMNS`."""
    mistakes = [f"{other}: {share:.0%}" for other, share in room.taken_for.items()]
    more = [f"{len(mistakes) - MOST_MISTAKES} more"] * (len(mistakes) > MOST_MISTAKES)
    right = "untested" if room.recall is None else f"{room.recall:.0%}"
    return room.room, f"{room.scans:,}", right, ", ".join(mistakes[:MOST_MISTAKES] + more)


def describe_rooms(rooms: Sequence[RoomScore]) -> list[str]:
    rows = [COLUMNS, *map(room_cells, rooms)] if rooms else []
    width = max((len(row[0]) for row in rows), default=0)
    return [f"{room:<{width}}  {scans:>6}  {right:>8}  {mistakes}".rstrip() for room, scans, right, mistakes in rows]
