"""Storing imported predictions as a run."""

import time
from pathlib import Path

import pandas as pd

from cwtloc.research.external.answers import completed
from cwtloc.research.external.splits import SharedSplit
from cwtloc.research.runs import record
from cwtloc.research.runs.facts import metrics_on_test, split_facts, survey_facts, tested
from cwtloc.research.runs.identity import digest
from cwtloc.survey.anchors import make_places


def store_run(split: SharedSplit, answers: pd.DataFrame, name: str, seconds: float | None, root: Path) -> record.Run:
    """An earlier import under this name, for this split, is set aside."""
    places, _ = make_places(split.training, split.task, None)
    own = completed(answers.loc[split.ids(split.test)].reset_index(drop=True), places, split.task)
    predictions = tested(split.survey, split.test, own, places)
    metrics = {
        "n_train": len(split.rule.learnt_from(split.training)),
        "n_validation": int(split.validation.sum()),
        **metrics_on_test(split.survey, split.rule, split.holdout, predictions),
    }
    identity = digest([name, split.data_hash, split.task, split.settings])
    words = record.folder_words(f"{split.survey.name}-{split.task}-{name}")
    folder = root / f"{words}-external-{identity[:8]}"
    if (folder / record.RECORD).exists():
        record.set_aside(folder)
    record.write_scores(folder, predictions, metrics)
    facts = record.Record(
        survey=survey_facts(split.test, len(split.training.heard_access_points())),
        task=split.task,
        split=split_facts(split.holdout, split.settings),
        budget=record.Budget(steps=0, batch_size=0, parameters=0, examples=len(split.training), seconds=seconds),
        method=record.MethodFacts(name=record.EXTERNAL, title=name, choices={}, settings={}),
        seed=0,
        hashes=record.Hashes(config=identity, data=split.data_hash, code=record.EXTERNAL, versions={}),
        finished=time.time(),
    )
    return record.finish(folder, facts)
