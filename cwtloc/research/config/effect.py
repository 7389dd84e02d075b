"""A setting takes effect or is refused. This says which ones cannot, and why."""

import copy
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import Literal

from hydra.utils import get_object

from cwtloc.errors import UserError
from cwtloc.install import require_training
from cwtloc.research.config.settings import Settings, users_modules
from cwtloc.survey.survey import Survey

_MODEL = ("normalise", "features", "wavelet", "augment")
_TARGETS = ("decode.softness", "decode.least_softness_m", "decode.distance_weight")
_ONE_VALIDATION_SET = ("refit", "decode.smoothings", "decode.max_validation_scans")
_NETWORK = ("training", "trainer", "optimizer", "scheduler", "callbacks", "cuda_graphs", "ckpt_path", "network_pays")
# The settings that no class checks, because cwtloc reads them one by one.
_KNOWN = {
    "": {
        *("data", "task", "split", "model", "vote", "matcher", "estimators", "decode", *_MODEL, *_NETWORK),
        *(
            "seed",
            "ap_order",
            "drop_unsettled",
            "headroom_db",
            "max_age_s",
            "cross_validation",
            "refit",
            "track",
            "upkeep",
        ),
        *(
            "keep_points",
            "keep_scans",
            "name",
            "study",
            "hparams_search",
            "logger",
            "debug",
            "export",
            "resume",
            "runs_dir",
        ),
    },
    "task.": {"name", "prefer", "simulated_shape"},
    "study.": {"question", "baseline", "matcher_weights"},
}
_OFF = ("null", "none", "false", "0", "scan")  # asking for nothing is always granted
# Where a sweep varies one of these, a setting may apply to only some of its runs.
_DECIDING = {"experiment", "model", "features", "matcher", "vote", "training", "refit", "data", "task", "split"}

UNKNOWN = "cwtloc has no such setting, and `cwtloc train --help` lists those that it has"
Reasons = Iterator[tuple[Collection[str], str]]


def model_kind(settings: Settings) -> Literal["network", "classical", "scikit-learn"] | None:
    if not settings.get("model"):
        return None
    require_training("A method with a model")
    from cwtloc.baselines.classifiers import Classical

    with suppress(ImportError, ValueError, KeyError, TypeError), users_modules():  # creating it will say what is wrong
        made = get_object(settings["model"]["_target_"])
        if isinstance(made, type) and issubclass(made, Classical):
            return "classical"
        if hasattr(made, "get_params") or made.__module__.startswith("sklearn."):
            return "scikit-learn"
    return "network"


def _unused_by_method(settings: Settings) -> Reasons:
    kind, features = model_kind(settings), settings.get("features") or {}
    if kind is None:
        yield _MODEL, "this method has no model"
        yield ["headroom_db"] * (not settings.get("vote")), "this method has no model or vote"
    elif "wavelet" not in features:
        yield ["wavelet"], "this feature has no wavelet"
    if kind and features.get("rows") is not None:
        yield ["features.octaves"], "features.rows takes its place"
    others = sum(bool(settings.get(group)) for group in ("model", "vote")) + len(settings.get("estimators") or {})
    if others:
        yield ["cross_validation"], "only the matcher alone is cross-validated"
    elif settings.get("cross_validation"):
        yield _ONE_VALIDATION_SET, "this method is cross-validated; cross_validation=null gives it one validation set"
    if others + bool(settings.get("matcher")) < 2:
        yield ["decode.means", "matcher.shares", "vote.weights", "network_pays"], "there is only one estimator"
    if kind != "network":
        yield (*_NETWORK, *_TARGETS), "this method trains no network"
        return
    trainer, training = settings.get("trainer") or {}, settings.get("training") or {}
    length = ["training.max_steps", "training.min_steps", "training.epochs", "training.provisional_share"]
    for name in ("max_epochs", "max_steps"):
        yield length * (trainer.get(name) is not None), f"trainer.{name} sets the length"
    for name in ("max_epochs", "check_val_every_n_epoch", "val_check_interval"):
        yield ["training.validation_steps"] * (trainer.get(name) is not None), f"trainer.{name} is set"
    if not settings.get("refit"):
        yield ["training.provisional_share"], "there is no refit"
        yield ["training.min_steps"] * (training.get("epochs") is None), "training.epochs is not set"


def unused_on_data(settings: Settings, survey: Survey, task: str) -> dict[str, str]:
    """These stay in a run's settings, so that a method is the same on every survey."""
    split, parts = settings["split"], set(survey.labels.get("part", ()))
    official = split["name"] in ("auto", "official")
    reasons = {
        f"the task is {task}, not position": [*_TARGETS, "decode.max_places", "decode.squares", "decode.smoothings"]
        * (task != "position"),
        "the survey has no coordinates": ["decode.top_k"] * (not survey.has("x")),
        "the readings have no ages, or the task is not position": ["max_age_s"]
        * (survey.heard.ages_s is None or task != "position"),
        "the survey has no later scans, as data=upkeep has": ["upkeep"] * (not survey.has("batch")),
        "the test scans are fixed": ["split.test_share"]
        * (split["name"] == "folds" or (official and bool(parts & {"test", "held_out"}))),
        "the validation scans are fixed": ["split.validation_share"] * (official and "validation" in parts),
        "this method is cross-validated": ["split.validation_share"] * bool(settings.get("cross_validation")),
        "the split has no folds": ["split.fold", "split.folds"] * (split["name"] != "folds"),
        "the task is named": ["task.prefer"] * (settings["task"]["name"] != "auto"),
    }
    return {key: reason for reason, keys in reasons.items() for key in keys}


def without_unused(settings: Settings) -> tuple[Settings, dict[str, str]]:
    """The settings that the method uses; and the others' keys, each with the reason."""
    unused = {key: reason for keys, reason in reversed(list(_unused_by_method(settings))) for key in keys}
    settings = copy.deepcopy(settings)
    for key in unused:
        group, _, name = key.rpartition(".")
        if isinstance(own := settings.get(group) if group else settings, dict):
            own.pop(name, None)
    return settings, unused


def unknown_settings(settings: Settings, mentioned: Collection[str]) -> dict[str, str]:
    """A key of the user's own is allowed if an interpolation mentions it."""
    keys = [
        f"{prefix}{name}"
        for prefix, known in _KNOWN.items()
        for name in (settings.get(prefix[:-1]) or {} if prefix else settings)
        if name not in known
    ]
    return {key: UNKNOWN for key in keys if not any(_is_within(each, key) for each in mentioned)}


def _is_within(key: str, group: str) -> bool:
    return f"{key.replace('/', '.')}.".startswith(f"{group}.")


def reason_for(key: str, unused: Mapping[str, str]) -> str | None:
    return next((reason for group, reason in unused.items() if _is_within(key, group)), None)


def refuse_unused(
    overrides: Mapping[str, str], unused: Mapping[str, str], swept: Collection[str] = ()
) -> dict[str, str]:
    """Refuse an override that has no effect. Returns those that a sweep's other runs may use, with the reasons."""
    if unknown := [key for key, reason in unused.items() if reason == UNKNOWN]:
        raise UserError(f"{unknown[0]} has no effect: {UNKNOWN}.")
    passed = {}
    for key, text in overrides.items():
        if text.startswith("~") or text.partition("=")[2] in _OFF or not (reason := reason_for(key, unused)):
            continue
        if not _DECIDING & {each.partition(".")[0] for each in swept if each != key}:
            raise UserError(f"{text} has no effect, since {reason}: remove it.")
        passed[key] = reason
    return passed
