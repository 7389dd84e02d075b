"""`cwtloc import-predictions`."""

import argparse

from cwtloc.errors import UserError
from cwtloc.locating.evaluation.scores import describe, score
from cwtloc.research.comparison.pool import predictions_of
from cwtloc.research.external.answers import read_answers
from cwtloc.research.external.overrides import shared_splits
from cwtloc.research.external.runs import store_run
from cwtloc.text import counted


def run(options: argparse.Namespace) -> None:
    if not (name := " ".join(options.name.split())):
        raise UserError("--name is empty: say what reports should call your method.")
    splits, root = shared_splits(options.inputs)
    answers = read_answers(options.file, splits, options.encoding)
    predictions = predictions_of([store_run(split, answers, name, options.seconds, root) for split in splits])
    title = f"{name} on {splits[0].survey.name} data, {splits[0].task} task, {counted(len(predictions), 'test scan')}"
    print("\n  ".join([title, *describe(score(predictions))]))
    print(f"To compare it: cwtloc report {root}")
