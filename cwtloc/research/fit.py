"""`cwtloc fit` with overrides: the method that they describe, fitted on all of a survey."""

import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from cwtloc.errors import UserError
from cwtloc.holdout.fit import fit_method
from cwtloc.holdout.sides import hold_out_validation
from cwtloc.locating.fitting.examples import task_scans
from cwtloc.locating.fitting.fit import Fit
from cwtloc.locating.fitting.procedure import Procedure
from cwtloc.research.config.build import make_method, make_task
from cwtloc.research.config.compose import Config, compose
from cwtloc.research.config.effect import refuse_unused, unused_on_data
from cwtloc.research.config.settings import create, plain_errors
from cwtloc.survey.survey import Survey

_ONLY_FOR_RUNS = (
    *("data", "split.test_share", "split.fold", "split.folds", "track", "upkeep", "keep_points", "keep_scans"),
    *("name", "study", "hparams_search", "logger", "debug", "export", "resume", "runs_dir"),
)
_MATCHERS_SETTINGS = ("seed", "task", "matcher.weights", "max_age_s", "drop_unsettled", "cross_validation")


def configured_procedure(overrides: Sequence[str], quick: bool) -> Procedure:
    config = fit_config(overrides, quick)
    settings = config.settings
    return Procedure(
        plain_errors()(partial(make_task, settings)),
        plain_errors()(partial(make_fit, config)),
        settings["drop_unsettled"],
        settings["seed"],
    )


def fit_config(overrides: Sequence[str], quick: bool = False) -> Config:
    """Overrides that are all the matcher's own change `experiment=matcher`, and any others `recommended`."""
    is_matcher = all(each.lstrip("+").startswith(_MATCHERS_SETTINGS) for each in overrides)
    base = (
        ["experiment=matcher", "cross_validation=one"]
        if quick
        else [f"experiment={'matcher' if is_matcher else 'recommended'}"]
    )
    config = compose([*base, *overrides])
    if quick and (config.settings.get("model") or config.settings.get("vote")):
        raise UserError("--quick is the matcher alone, with no model or vote: drop one or the other.")
    if config.settings.get("matcher") and "~vote" in overrides:
        raise UserError("There is no vote to remove. To keep the survey's scans out of the model, write '~matcher'.")
    refuse_unused(config.overrides, config.unused | dict.fromkeys(_ONLY_FOR_RUNS, "`fit` tests and records no run"))
    return config


def make_fit(config: Config, survey: Survey, task: str) -> Fit:
    settings, rule = config.settings, create(config.settings, "split")
    unused = {"split": "the folds of cross-validation take its place"} if settings.get("cross_validation") else {}
    refuse_unused(config.overrides, unused_on_data(settings, survey, task) | unused)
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
        fitted = fit_method(hold_out_validation(task_scans(survey, task), task, rule, method.refit), method)
    if any(each.effort.diverged for each in fitted.model.estimators.values()):
        raise UserError("Training diverged: lower optimizer.lr.")
    return fitted
