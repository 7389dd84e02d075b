"""The splits that overrides describe, for methods that run outside cwtloc."""

from collections.abc import Sequence
from pathlib import Path

from cwtloc.errors import UserError
from cwtloc.research.config.build import make_task
from cwtloc.research.config.compose import compose
from cwtloc.research.config.effect import refuse_unused, unused_on_data
from cwtloc.research.config.settings import create, override_key, plain_errors
from cwtloc.research.external.splits import SharedSplit
from cwtloc.research.runs.identity import CASE_KEYS


def shared_splits(overrides: Sequence[str]) -> tuple[list[SharedSplit], Path]:
    """One split, or every fold unless `split.fold` names one; and the folder for runs."""
    keys = list(map(override_key, overrides))
    if others := [key for key in keys if key.partition(".")[0] not in (*CASE_KEYS, "runs_dir")]:
        raise UserError(f"{others[0]} has no bearing on a split: give only data, task, split and runs_dir.")
    config = compose(["experiment=matcher", *overrides])  # a method that needs no torch
    settings = config.settings
    with plain_errors():
        survey, rule = create(settings, "data"), create(settings, "split")
    split = SharedSplit(survey, make_task(settings, survey), rule, settings["split"], survey.digest())
    refuse_unused(config.overrides, unused_on_data(settings, survey, split.task))
    return split.folds() if rule.name == "folds" and "split.fold" not in keys else [split], Path(settings["runs_dir"])
