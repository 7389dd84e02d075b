"""From Hydra's config to the objects that training takes."""

import inspect
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hydra import compose, initialize_config_dir
from hydra.errors import HydraException, InstantiationException, MissingConfigException
from hydra.utils import instantiate
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

import cwtloc
from cwtloc.errors import UserError

if TYPE_CHECKING:
    from cwtloc.survey.survey import Survey
    from cwtloc.training.run import Experiment

_PACKAGE = Path(cwtloc.__file__).parent
# A wheel holds conf/ inside the package; a checkout holds it beside.
CONFIG_DIR = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"


@contextmanager
def plain_errors() -> Iterator[None]:
    """Turn what Hydra says about a wrong config into one sentence."""
    try:
        yield
    except MissingConfigException as error:
        group, _, option = (error.missing_cfg_file or "").rpartition("/")
        choices = f"choose one of {', '.join(error.options)}" if error.options else "check its spelling"
        raise UserError(f"There is no {group or 'config'} called {option!r}: {choices}.") from error
    except (HydraException, OmegaConfBaseException) as error:
        cause = error.__cause__
        while isinstance(cause, InstantiationException):
            cause = cause.__cause__
        if isinstance(cause, UserError):
            raise cause from None
        if isinstance(error, InstantiationException) and not isinstance(cause, TypeError | ImportError | None):
            raise
        what = str(error).splitlines()[0].split(", set env var")[0].rstrip(".:")
        detail = f" ({cause})" if isinstance(cause, TypeError) else ""
        raise UserError(f"{what}{detail}: correct it; `cwtloc train --help` lists the settings.") from error


def resolved(config: DictConfig) -> dict[str, Any]:
    """The config as plain values, without Hydra's own part."""
    own = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
    return {str(key): value for key, value in OmegaConf.to_container(own, resolve=True).items()}  # type: ignore[union-attr]


def compose_settings(overrides: list[str]) -> dict[str, Any]:
    with plain_errors(), initialize_config_dir(str(CONFIG_DIR), version_base="1.3"):
        return resolved(compose("config", overrides))


def create(settings: dict[str, Any], group: str, partial: bool = False) -> Any:
    """The object that a config group describes, or with `partial` its factory."""
    # Users' own classes are found in the folder they run from, as with `python -m`.
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    made = instantiate(settings[group], _convert_="all", **({"_partial_": True} if partial else {}))
    if partial:
        try:
            inspect.signature(made.func).bind_partial(**made.keywords)
        except TypeError as error:
            raise UserError(f"{group} {error}: remove that setting or correct its spelling.") from error
    return made


def _require_one_device(trainer: dict[str, Any]) -> None:
    devices = trainer["devices"]
    one = devices == 1 or (isinstance(devices, list) and len(devices) == 1)
    if not one or trainer["num_nodes"] != 1 or trainer.get("strategy", "auto") != "auto":
        raise UserError(
            "A run uses one device: keep trainer.devices=1, and spread a sweep's runs over several with "
            "hydra/launcher=joblib or hydra/launcher=submitit_slurm."
        )


def make_experiment(settings: dict[str, Any], survey: "Survey | None" = None) -> "Experiment":
    """Everything that a config describes. `survey` stands in for its `data`."""
    from cwtloc.survey.tasks import choose_task

    _require_one_device(settings["trainer"])
    rule = create(settings, "split")
    if survey is None:
        survey = create(settings, "data")
    task = choose_task(survey, **{key: settings["task"][key] for key in ("name", "prefer") if key in settings["task"]})

    # Imported only now, so that a wrong file or task is reported without waiting for Lightning.
    from cwtloc.training.learn import check_device
    from cwtloc.training.method import Method
    from cwtloc.training.run import Experiment

    method = Method(
        normalise=create(settings, "normalise"),
        features=create(settings, "features", partial=True),
        augment=create(settings, "augment"),
        model=create(settings, "model", partial=True),
        schedule=create(settings, "training"),
        decoding=create(settings, "decode"),
        vote=create(settings, "vote", partial=True) if settings.get("vote") else None,
        ap_order=settings["ap_order"],
        drop_unsettled=settings["drop_unsettled"],
        headroom_db=settings["headroom_db"],
        refit=settings["refit"],
        seed=settings["seed"],
    )
    make_trainer = create(settings, "trainer", partial=True)
    check_device(make_trainer)
    return Experiment(survey, task, rule, method, make_trainer)
