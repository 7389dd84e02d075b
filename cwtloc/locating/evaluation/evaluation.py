"""A model's answers for a labelled survey."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import pandas as pd

from cwtloc.errors import UserError
from cwtloc.locating.evaluation.predictions import prediction_table
from cwtloc.locating.evaluation.rooms import room_scores
from cwtloc.locating.evaluation.scores import score
from cwtloc.locating.inference.locator import Locator
from cwtloc.locating.inference.metadata import RoomScore
from cwtloc.locating.tracking.walks import ALONE, locate_walks
from cwtloc.survey.overlap import learnt_share
from cwtloc.survey.places import Places
from cwtloc.survey.survey import Survey
from cwtloc.text import counted, tell

LEARNT_SHARE = 0.3  # with few APs, new scans can equal surveyed ones by chance: 24% do in openhps_ble


@dataclass(frozen=True, eq=False)
class Evaluation:
    """`table` has a prediction for each scan of `survey`.

    Attributes:
        gone: Lost APs, each with the areas that relied on it.
        tracked: Where the survey has times, such a table for each way of tracking.
        caveats: What a reader of the scores must know, in sentences.
        was_learnt: Many of the scans are those that the model learnt from.
    """

    survey: Survey
    places: Places
    table: pd.DataFrame
    gone: dict[str, list[str]]
    tracked: dict[str, pd.DataFrame] = field(default_factory=dict)
    caveats: list[str] = field(default_factory=list)
    was_learnt: bool = False

    @classmethod
    def of(cls, locator: Locator, survey: Survey) -> Self:
        labelled, caveats = _comparable(locator, survey), []
        if lacking := len(survey) - len(labelled):
            caveats.append(f"Not scored, for lack of a label: {lacking:,} of {counted(len(survey), 'scan')}.")
        learnt = learnt_share(labelled, locator.access_points, locator.metadata.scan_hashes)
        if was_learnt := learnt >= LEARNT_SHARE:
            caveats.append(f"About {learnt:.0%} of these scans were in the model's survey, so the scores flatter it.")
        ways = locate_walks(locator, labelled) if labelled.has("time") else {ALONE: locator.locate_all(labelled)}
        located = ways[ALONE]
        caveats += located.changes(labelled)
        tell(*caveats)
        if (located.guesses["status"] == "unknown").all():
            raise UserError(
                "No scan could be located, so there is nothing to score: check that the model is this site's."
            )
        tables = {way: prediction_table(labelled, each.guesses, locator.places) for way, each in ways.items()}
        return cls(
            labelled, locator.places, tables.pop(ALONE), located.gone, tables, [*survey.notes, *caveats], was_learnt
        )

    @cached_property
    def rooms(self) -> list[RoomScore]:
        return room_scores(self.table, self.places)

    def metrics(self, rooms: bool = False) -> dict[str, Any]:
        """Scan by scan, then those of tracking with its way as a prefix, and then the `rooms` if they are wanted."""
        ways = {f"{way}_{name}": value for way, table in self.tracked.items() for name, value in score(table).items()}
        each = {"rooms": [room.model_dump() for room in self.rooms]} if rooms else {}
        return {**score(self.table, counts=True), **ways, **each}

    def by_way(self) -> dict[str, pd.DataFrame]:
        """All the tables, under names for a person."""
        return {"scan by scan": self.table} | {way.replace("_", " "): table for way, table in self.tracked.items()}


def _comparable(locator: Locator, survey: Survey) -> Survey:
    """The scans that have a label which the model predicts."""
    names = list(filter(survey.has, locator.places.fields))
    if not names:
        raise UserError(
            f"{survey.name} has none of the labels that this model predicts ({', '.join(locator.places.fields)}): "
            "add them, or use `cwtloc predict` for unlabelled scans."
        )
    if "x" in names and survey.degrees != locator.metadata.degrees:
        raise UserError(
            f"The {'survey' if survey.degrees else 'model'} is in degrees and the other is not: convert the survey."
        )
    return survey.take(survey.labels[names].notna().any(axis="columns").to_numpy())
