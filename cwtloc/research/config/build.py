"""The objects that a config describes."""

import inspect
from typing import TYPE_CHECKING, Any

from cwtloc.errors import UserError
from cwtloc.estimators.protocol import Estimator
from cwtloc.install import require_training
from cwtloc.locating.fitting.fit import Fit, fit, require_exportable
from cwtloc.locating.fitting.holdout import hold_out_validation, task_scans
from cwtloc.locating.fitting.method import Decoding, Method
from cwtloc.research.config.settings import create
from cwtloc.survey.survey import Survey
from cwtloc.survey.tasks import choose_task

if TYPE_CHECKING:
    from cwtloc.research.runs.run import Experiment


def make_task(settings: dict[str, Any], survey: Survey) -> str:
    return choose_task(survey, **{key: settings["task"][key] for key in ("name", "prefer") if key in settings["task"]})


def make_experiment(settings: dict[str, Any], survey: Survey | None = None) -> "Experiment":
    """Everything that a config describes. `survey` stands in for its `data`."""
    rule = create(settings, "split")
    if survey is None:
        survey = create(settings, "data")
    task = make_task(settings, survey)

    # Imported only now, so that a wrong file or task is reported without waiting for Lightning.
    from cwtloc.research.runs.run import Experiment

    return Experiment(survey, task, rule, make_method(settings))


def make_fit(settings: dict[str, Any], survey: Survey) -> Fit:
    """The config's method fitted on all of a survey, ready to export."""
    rule, task = create(settings, "split"), make_task(settings, survey)
    if rule.name == "leaky":
        raise UserError("split=leaky only shows how an estimate can flatter: use it with `cwtloc train`.")
    method = make_method(settings)
    require_exportable(method)
    return fit(hold_out_validation(task_scans(survey, task), task, rule, method), method)


def make_method(settings: dict[str, Any]) -> Method:
    if needs_torch := [group for group in ("model", "vote", "augment") if settings.get(group)]:
        require_training(f"A method with a {needs_torch[0]}")
    decoding = create(settings, "decode")
    augment = create(settings, "augment") if settings.get("augment") else None
    copies = augment if hasattr(augment, "copies") else None
    estimators: dict[str, Estimator] = {}
    if settings.get("model"):
        estimators["model"] = _classifier(settings, decoding, None if copies else augment)
    if settings.get("vote"):
        from cwtloc.baselines.vote_estimator import VoteEstimator

        estimators["vote"] = VoteEstimator(create(settings, "vote", partial=True), settings["headroom_db"])
    if settings.get("matcher"):
        estimators["matcher"] = create(settings, "matcher")
    for name in settings.get("estimators") or {}:
        estimators[name] = create(settings["estimators"], name)
        if not isinstance(estimators[name], Estimator):
            raise UserError(f"estimators.{name} is not a cwtloc.estimators.protocol.Estimator: correct its _target_.")
    plain = {name: settings[name] for name in ("ap_order", "drop_unsettled", "refit", "seed")}
    later = {
        name: settings[name] for name in ("max_age_s", "track", "upkeep") if name in settings
    }  # stored runs may lack these
    return Method(estimators, decoding, copies, **plain, **later)


def _classifier(settings: dict[str, Any], decoding: Decoding, batch_augment: Any) -> Estimator:
    """The estimator behind the groups `normalise`, `features` and `model`."""
    from cwtloc.baselines.classical import ClassicalEstimator
    from cwtloc.baselines.classifiers import Classical
    from cwtloc.baselines.scikit_learn import ScikitLearnEstimator
    from cwtloc.models.pipeline import Recipe

    features, model = (create(settings, group, partial=True) for group in ("features", "model"))
    recipe = Recipe(create(settings, "normalise"), features, model, settings["headroom_db"])
    classical = inspect.isclass(model.func) and issubclass(model.func, Classical)
    if classical or hasattr(model.func, "get_params") or model.func.__module__.startswith("sklearn."):
        if batch_augment is not None:
            raise UserError("Only a network has batches to alter: use augment=none or augment=awgn.")
        return ClassicalEstimator(recipe) if classical else ScikitLearnEstimator(recipe)

    from cwtloc.training.network import NetworkEstimator
    from cwtloc.training.schedule import Targets
    from cwtloc.training.trainer import check_device

    _require_one_device(settings["trainer"])
    schedule, make_trainer = create(settings, "training"), create(settings, "trainer", partial=True)
    check_device(make_trainer)
    targets = Targets(decoding.softness, decoding.least_softness_m, decoding.distance_weight)
    classes = decoding.max_places if decoding.squares else None
    worthwhile = create(settings, "network_pays") if settings.get("network_pays") else None
    return NetworkEstimator(recipe, schedule, targets, make_trainer, batch_augment, decoding.top_k, classes, worthwhile)


def _require_one_device(trainer: dict[str, Any]) -> None:
    devices = trainer["devices"]
    one = devices == 1 or (isinstance(devices, list) and len(devices) == 1)
    if not one or trainer["num_nodes"] != 1 or trainer.get("strategy", "auto") != "auto":
        raise UserError(
            "A run uses one device: keep trainer.devices=1, and spread a sweep's runs over several with "
            "hydra/launcher=joblib or hydra/launcher=submitit_slurm."
        )
