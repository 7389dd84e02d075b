"""Composing Hydra's config, and creating what one of its groups describes."""

import inspect
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hydra import compose, initialize_config_dir
from hydra.errors import HydraException, InstantiationException, MissingConfigException
from hydra.utils import instantiate
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

import cwtloc
from cwtloc.errors import UserError
from cwtloc.research.runs.targets import migrated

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
        if appended := re.search(r"To append to your config use (\S+)", str(error)):
            raise UserError(f"{what}: correct its spelling, or write {appended[1]} to add a new setting.") from error
        detail = f" ({cause})" if isinstance(cause, TypeError) else ""
        raise UserError(f"{what}{detail}: correct it; `cwtloc train --help` lists the settings.") from error


def resolved(config: DictConfig) -> dict[str, Any]:
    """The config as plain values, without Hydra's own part."""
    own = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
    return migrated(OmegaConf.to_container(own, resolve=True))


def compose_config(overrides: Sequence[str], with_hydra: bool = False) -> DictConfig:
    with plain_errors(), initialize_config_dir(str(CONFIG_DIR), version_base="1.3"):
        return compose("config", list(overrides), return_hydra_config=with_hydra)


def compose_settings(overrides: Sequence[str]) -> dict[str, Any]:
    with plain_errors():
        return resolved(compose_config(overrides))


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


def override_key(override: str) -> str:
    """The `a.b` of `+a.b=1`."""
    return override.lstrip("+~").partition("=")[0]
