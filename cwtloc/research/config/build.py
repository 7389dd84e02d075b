"""The survey, the split and the method that a config describes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from cwtloc.errors import UserError
from cwtloc.estimators.protocol import Estimator
from cwtloc.holdout.fit import require_exportable
from cwtloc.holdout.sides import TrainingSide, hold_out_test, hold_out_validation
from cwtloc.install import require_training
from cwtloc.locating.fitting.examples import task_scans
from cwtloc.locating.fitting.method import Decoding, Method
from cwtloc.locating.upkeep.runs import for_run
from cwtloc.research.config.effect import model_kind
from cwtloc.research.config.settings import Settings, create, settings_of
from cwtloc.survey.density import sparser
from cwtloc.survey.splits import Holdout, SplitRule
from cwtloc.survey.survey import Survey
from cwtloc.survey.tasks import choose_task

_METHOD_SETTINGS = ("ap_order", "drop_unsettled", "cross_validation", "refit", "seed", "max_age_s", "track", "upkeep")


@dataclass(frozen=True, eq=False)
class Experiment:
    """A run's survey, and how it is divided."""

    settings: Settings
    survey: Survey
    task: str
    rule: SplitRule

    def split(self) -> tuple[TrainingSide, Survey, Holdout]:
        """What may be learnt from, the test scans, and how those were chosen."""
        settings, task = self.settings, self.task
        method = plain_method(settings, {})
        scans = task_scans(for_run(self.survey, task, method.upkeep, method.seed), task)
        if self.rule.name == "leaky":
            scans = _with_leaked_copies(scans, settings)
        training, test, holdout = hold_out_test(scans, task, self.rule)
        training = sparser(training, task, settings.get("keep_points", 1), settings.get("keep_scans", 1), method.seed)
        return hold_out_validation(training, task, self.rule, method.refit), test, holdout


def make_task(settings: Settings, survey: Survey) -> str:
    with settings_of("task"):
        return choose_task(
            survey, **{key: value for key, value in settings["task"].items() if key in ("name", "prefer")}
        )


def make_experiment(settings: Settings, survey: Survey | None = None) -> Experiment:
    """`survey` stands in for the config's `data`."""
    rule, survey = create(settings, "split"), create(settings, "data") if survey is None else survey
    return Experiment(settings, survey, make_task(settings, survey), rule)


def make_augment(settings: Settings) -> Any:
    return create(settings, "augment") if settings.get("augment") else None


def _with_leaked_copies(scans: Survey, settings: Settings) -> Survey:
    from cwtloc.augment.copies import makes_copies, with_copies

    if not makes_copies(augment := make_augment(settings)):
        raise UserError("split=leaky needs an augmentation that appends copies: use augment=awgn.")
    rssi, rows = with_copies(augment, scans, scans.access_points, settings["seed"])
    both = scans.take(rows)
    return replace(both, rssi=rssi.numpy(), labels=both.labels.assign(is_copy=np.arange(len(rows)) >= len(scans)))  # type: ignore[call-arg]


def plain_method(settings: Settings, estimators: dict[str, Estimator]) -> Method:
    return Method(
        estimators,
        create(settings, "decode"),
        **{name: settings[name] for name in _METHOD_SETTINGS if name in settings},
    )


def make_method(settings: Settings, train_network: Callable[..., Any] | None = None, to_export: bool = False) -> Method:
    """Without `train_network`, a network can only be restored."""
    estimators: dict[str, Estimator] = {}
    if settings.get("model"):
        estimators["model"] = _model(settings, train_network)
    if settings.get("vote"):
        require_training("A method with a vote")
        from cwtloc.baselines.vote_estimator import VoteEstimator

        estimators["vote"] = VoteEstimator(_factory(settings, "vote"), settings.get("headroom_db"))
    if settings.get("matcher"):
        estimators["matcher"] = create(settings, "matcher")
    for name, own in (settings.get("estimators") or {}).items():
        estimators[name] = create({f"estimators.{name}": own}, f"estimators.{name}")
        if not isinstance(estimators[name], Estimator):
            raise UserError(f"estimators.{name} is not a cwtloc.estimators.protocol.Estimator: correct its _target_.")
    if not estimators:
        raise UserError("This method has no estimator left: add matcher=pretrained or a model.")
    method = plain_method(settings, estimators)
    if to_export:
        require_exportable(method)
    return method


def _factory(settings: Settings, group: str) -> Callable[..., Any]:
    """For a group whose class also needs the site's size."""
    if wavelet := settings[group].get("wavelet") if settings.get(group) else None:
        make = partial(
            create({group: settings[group] | {"wavelet": None}}, group, partial=True),
            wavelet=create({"wavelet": wavelet}, "wavelet"),
        )
    else:
        make = create(settings, group, partial=True)
    return settings_of(group)(make)


def _model(settings: Settings, train_network: Callable[..., Any] | None) -> Estimator:
    """The estimator behind the groups `normalise`, `features`, `augment` and `model`."""
    kind = model_kind(settings)
    from cwtloc.augment.copies import makes_copies
    from cwtloc.models.pipeline import Recipe

    features, model, augment = _factory(settings, "features"), _factory(settings, "model"), make_augment(settings)
    recipe = Recipe(create(settings, "normalise"), features, model, augment, settings.get("headroom_db"))
    if kind == "network":
        from cwtloc.training.estimator import NetworkEstimator

        decoding: Decoding = create(settings, "decode")
        limits = settings.get("network_pays") or {}
        if unknown := limits.keys() - {"min_scans", "max_access_points"}:
            raise UserError(f"network_pays has no setting {min(unknown)!r}: remove it.")
        with settings_of("network_pays"):
            return NetworkEstimator(recipe, train_network, decoding.max_places if decoding.squares else None, **limits)
    if augment is not None and not makes_copies(augment):
        raise UserError("Only a network has batches to alter: use augment=none or augment=awgn.")
    from cwtloc.baselines.classical import ClassicalEstimator
    from cwtloc.baselines.scikit_learn import ScikitLearnEstimator

    return ClassicalEstimator(recipe) if kind == "classical" else ScikitLearnEstimator(recipe)
