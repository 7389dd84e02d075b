"""Upkeep within a run, for `data=upkeep`."""

from dataclasses import replace

from cwtloc.locating.upkeep.recent import keep_up
from cwtloc.survey.survey import Survey, merge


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
