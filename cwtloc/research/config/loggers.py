"""The Lightning loggers that the group `logger` describes, and what a run tells them."""

import inspect
import itertools
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps
from pytorch_lightning.loggers import CSVLogger, Logger, WandbLogger

from cwtloc.errors import UserError
from cwtloc.locating.evaluation.predictions import finest_name
from cwtloc.locating.evaluation.scores import confusion_counts
from cwtloc.research.config.build import Experiment
from cwtloc.research.config.settings import Settings, create, in_folder, made
from cwtloc.research.runs.folder import RunFolder
from cwtloc.research.runs.record import Run

MAX_TAG_LENGTH = 64  # W&B's limit
_WANDB_LOGGERS_OWN = ("log_model", "prefix", "checkpoint_name")  # the other settings go to wandb.init
IMAGE_ZOOM = 6  # so that a dashboard does not blur an image of 31 pixels


def logger_factories(settings: Settings, folder: RunFolder) -> list[Any]:
    """The group is one logger, or several by name. Each writes into the run's folder unless it names another."""
    group = in_folder(settings.get("logger") or {}, folder.path)
    named = {"logger": group} if "_target_" in group else {f"logger.{name}": own for name, own in group.items()}
    factories = [create(named, name, partial=True) for name in named if named[name] is not None]
    for make in factories:
        if not (isinstance(make.func, type) and issubclass(make.func, Logger)):
            raise UserError(f"{make.func.__name__} is no Lightning logger: correct logger._target_.")
        if "save_dir" in inspect.signature(make.func).parameters and not make.keywords.get("save_dir"):
            make.keywords["save_dir"] = str(folder.path)
    return factories


@contextmanager
def open_loggers(
    factories: list[Any], experiment: Experiment, folder: RunFolder
) -> Iterator[Logger | list[Logger] | None]:
    """As a Trainer takes them."""
    with ExitStack() as stack:
        loggers = []
        for make in factories:
            if issubclass(make.func, WandbLogger):
                own = {name: value for name, value in make.keywords.items() if name in _WANDB_LOGGERS_OWN}
                others = {name: value for name, value in make.keywords.items() if name not in own}
                run = _wandb_run(experiment, folder, **others)
                # Or else a sweep's jobs would share one. W&B's own `with` would print a traceback of any refusal.
                stack.push(partial(_finish, run))
                logger = make.func(experiment=run, **own)
            elif isinstance(logger := made("logger", make), CSVLogger):
                _keep_earlier_curves(logger)
            stack.callback(logger.finalize, "success")
            logger.log_hyperparams(
                {**folder.method.choices, "seed": experiment.settings["seed"], "settings": experiment.settings}
            )
            loggers.append(logger)
        yield loggers if loggers[1:] else next(iter(loggers), None)


def _finish(wandb_run: Any, error_type: type[BaseException] | None, *_: object) -> None:
    wandb_run.finish(exit_code=int(error_type is not None))


def _keep_earlier_curves(logger: CSVLogger) -> None:
    """A CSVLogger would delete those of the training that this one resumes."""
    if (curves := Path(logger.log_dir, "metrics.csv")).exists():
        numbered = (curves.with_name(f"metrics-before-resuming-{number}.csv") for number in itertools.count(1))
        curves.rename(next(path for path in numbered if not path.exists()))


def _wandb_run(experiment: Experiment, folder: RunFolder, save_dir: str, offline: bool = False, **given: Any) -> Any:
    """With what tells it from the others on the dashboard."""
    if offline:
        os.environ["WANDB_ERROR_REPORTING"] = "false"  # or W&B still reports errors home
    os.environ.setdefault("WANDB_SILENT", "true")
    import wandb

    method = folder.method.title or folder.method.name
    quiet: dict[str, Any] = {
        "x_disable_stats": True,
        "x_disable_meta": True,
        "x_save_requirements": False,
        "disable_git": True,
    }
    settings: dict[str, Any] = {
        "dir": save_dir,
        "mode": "offline" if offline else os.environ.get("WANDB_MODE"),
        "name": f"{method}, seed {experiment.settings['seed']}",
        "group": method,
        "job_type": f"{experiment.survey.name}, {experiment.task}, split {experiment.rule.name}"[:MAX_TAG_LENGTH],
        "tags": [f"{group}:{option}"[:MAX_TAG_LENGTH] for group, option in folder.method.choices.items()],
        "settings": wandb.Settings(console="off", **quiet),
    }
    return made("logger", partial(wandb.init, **settings | given))


def log_results(loggers: Logger | list[Logger] | None, run: Run) -> None:
    numbers = {name: value for name, value in run.metrics.items() if not isinstance(value, str | bool)}
    for logger in loggers if isinstance(loggers, list) else [loggers] if loggers else []:
        logger.log_metrics(numbers, run.record.budget.steps)
        if isinstance(logger, WandbLogger):
            logger.experiment.log(_media(run))


def _media(run: Run) -> dict[str, Any]:
    import wandb

    media: dict[str, Any] = {}
    if (name := finest_name(run.predictions)) is not None:
        cells = confusion_counts(run.predictions, name).set_axis(["Actual", "Predicted", "nPredictions"], axis=1)
        table, fields = wandb.Table(dataframe=cells), {column: column for column in cells}
        media["confusion_matrix"] = wandb.plot_table(
            "wandb/confusion_matrix/v1", table, fields, {"title": f"Confusion between {name}s"}
        )
    for kind in run.samples.keys() & {"plain", "augmented"}:
        images = zip(run.samples[kind], run.samples["places"], strict=True)
        media[f"features/{kind}"] = [wandb.Image(_coloured(image), caption=str(place)) for image, place in images]
    return media


def _coloured(image: np.ndarray) -> np.ndarray:
    scaled = (image - image.min()) / (np.ptp(image) or 1)
    return colormaps["viridis"](scaled, bytes=True)[..., :3].repeat(IMAGE_ZOOM, 0).repeat(IMAGE_ZOOM, 1)
