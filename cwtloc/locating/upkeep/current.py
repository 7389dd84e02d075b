"""All of upkeep, as `cwtloc fit` and a run do it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cwtloc.locating.upkeep.recent import keep_up
from cwtloc.locating.upkeep.resurvey import newer_wins
from cwtloc.survey import health
from cwtloc.survey.survey import Survey, merge
from cwtloc.text import counted, listed


def settled(survey: Survey, seed: int) -> tuple[Survey, list[str]]:
    """Without what its own scans show to be out of date; and what was done."""
    survey, lines = newer_wins(survey, seed)
    if hotspots := health.lone_access_points(survey):
        heard = survey.heard.keep(~np.isin(survey.access_points, hotspots)[survey.heard.columns])
        survey, which = replace(survey, heard=heard), counted(len(hotspots), "access point")
        lines.append(
            f"Left out {which} heard strongly in one room and nowhere else, like a hotspot: {listed(hotspots)}."
        )
    return survey, lines


def with_recent(survey: Survey, task: str, batches: Sequence[Survey], seed: int) -> tuple[Survey, list[str]]:
    survey, changes = keep_up(survey, task, batches, seed)
    return survey, [line for each in changes for line in each.lines()]


def for_run(survey: Survey, task: str, way: str, seed: int) -> Survey:
    """Of a survey with the parts `recent` and `again`, the test scans and then what this way trains on."""
    if not survey.has("batch"):
        return survey

    def part(name: str) -> Survey:
        return survey.take((survey.labels["part"] == name).to_numpy())

    training, recent = part("again" if way == "again" else "train"), part("recent")
    if way == "recent":
        batches = [recent.take(rows) for rows in recent.labels.groupby("batch").indices.values()]
        training = keep_up(training, task, batches, seed)[0]
    return merge([part("test"), replace(training, labels=training.labels.assign(part="train"))])
