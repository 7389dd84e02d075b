"""`cwtloc fit` with a config: its method, fitted on all of a survey and ready to export."""

import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from cwtloc.errors import UserError
from cwtloc.locating.fitting.fit import Fit, fit
from cwtloc.locating.fitting.holdout import hold_out_validation, task_scans
from cwtloc.research.config.build import make_method
from cwtloc.research.config.compose import Config, compose
from cwtloc.research.config.effect import refuse_unused, unused_on_data
from cwtloc.research.config.settings import create
from cwtloc.survey.survey import Survey

_ONLY_FOR_RUNS = (
    *("data", "split.test_share", "split.fold", "split.folds", "track", "upkeep", "keep_points", "keep_scans"),
    *("name", "study", "hparams_search", "logger", "debug", "export", "resume", "runs_dir"),
)


def fit_config(overrides: Sequence[str]) -> Config:
    config = compose(overrides)
    refuse_unused(config.overrides, config.unused | dict.fromkeys(_ONLY_FOR_RUNS, "`fit` tests and records no run"))
    return config


def make_fit(config: Config, survey: Survey, task: str) -> Fit:
    settings, rule = config.settings, create(config.settings, "split")
    refuse_unused(config.overrides, unused_on_data(settings, survey, task))
    if rule.name == "leaky":
        raise UserError("split=leaky only shows how an estimate can flatter: use it with `cwtloc train`.")
    with tempfile.TemporaryDirectory() as folder:
        train = None
        if "trainer" in settings:
            from cwtloc.research.config.trainer import check_training
            from cwtloc.research.train import train_network

            (settings.get("callbacks") or {}).pop("last_checkpoint", None)  # nothing resumes a fit
            check_training(settings)
            train = partial(train_network, settings, Path(folder), None)
        method = make_method(settings, train, to_export=True)
        fitted = fit(hold_out_validation(task_scans(survey, task), task, rule, method.refit), method)
    if any(each.effort.diverged for each in fitted.model.estimators.values()):
        raise UserError("Training diverged: lower optimizer.lr.")
    return fitted
