"""A config as plain values, and creating what one of its groups describes."""

import inspect
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import Any, TypeAlias

from hydra.errors import HydraException, InstantiationException, MissingConfigException
from hydra.utils import instantiate
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from cwtloc.checks import SettingError
from cwtloc.errors import UserError
from cwtloc.research.runs.migrations import with_moved_targets

Settings: TypeAlias = dict[str, Any]
# It stays unresolved in a run's settings, since the folder is named after them.
RUN_FOLDER = "${hydra:runtime.output_dir}"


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
        if isinstance(cause := _cause(error), UserError):
            raise cause from None
        if isinstance(error, InstantiationException) and not isinstance(cause, TypeError | ImportError | None):
            raise
        what = str(error).splitlines()[0].split(", set env var")[0].rstrip(".:")
        if appended := re.search(r"To append to your config use (\S+)", str(error)):
            advice = f"`cwtloc train --help` lists the settings; write {appended[1]} only to add a new one"
            raise UserError(f"{what}: correct its spelling ({advice}).") from error
        detail = f" ({cause})" if isinstance(cause, TypeError) else ""
        raise UserError(f"{what}{detail}: correct it; `cwtloc train --help` lists the settings.") from error
    except ValueError as error:
        if not str(error).startswith("Config group override"):  # Hydra gives this one no class of its own
            raise
        raise UserError("A config group takes an option's name: to remove one, write '~GROUP'.") from error


def _cause(error: BaseException) -> BaseException | None:
    cause = error.__cause__
    while isinstance(cause, InstantiationException):
        cause = cause.__cause__
    return cause


def _with_texts(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: _with_texts(each, change) for key, each in value.items()}
    if isinstance(value, list):
        return [_with_texts(each, change) for each in value]
    return change(value) if isinstance(value, str) else value


def in_folder(settings: Settings, folder: Path) -> Settings:
    return _with_texts(settings, lambda text: text.replace(RUN_FOLDER, str(folder)))


def written(config: DictConfig) -> Settings:
    """The config as plain values, without Hydra's own part, and with its interpolations as they are written."""
    nodes = ((str(key), node) for key, node in config.items_ex(resolve=False) if key != "hydra")
    return {key: OmegaConf.to_container(node) if OmegaConf.is_config(node) else node for key, node in nodes}


def resolved(settings: Settings) -> Settings:
    escaped = _with_texts(settings, lambda text: text.replace(RUN_FOLDER, f"\\{RUN_FOLDER}"))
    return with_moved_targets(OmegaConf.to_container(OmegaConf.create(escaped), resolve=True))


class _WorkingFolder:
    """Finds modules in the folder that the command runs in."""

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None = None, target: object = None) -> ModuleSpec | None:
        return PathFinder.find_spec(name, [str(Path.cwd())]) if path is None else None


@contextmanager
def users_modules() -> Iterator[None]:
    """While a config's objects are made, users' own classes can be imported. They never hide an installed module."""
    sys.meta_path.append(_WorkingFolder)
    try:
        yield
    finally:
        sys.meta_path.remove(_WorkingFolder)


@contextmanager
def settings_of(group: str) -> Iterator[None]:
    """Name a refused setting as an override would."""
    try:
        yield
    except (SettingError, InstantiationException) as error:
        if isinstance(cause := error if isinstance(error, SettingError) else _cause(error), SettingError):
            raise UserError(f"{group}.{cause}") from None
        raise


def create(settings: Settings, group: str, partial: bool = False) -> Any:
    """The object that a config group describes, or with `partial` its factory."""
    if not isinstance(settings.get(group), dict) or "_target_" not in settings[group]:
        raise UserError(f"{group} names no class: choose an option for it, or add {group}._target_.")
    with users_modules(), settings_of(group):
        made = instantiate(settings[group], _convert_="all", **({"_partial_": True} if partial else {}))
    if partial:
        try:
            inspect.signature(made.func).bind_partial(**made.keywords)
        except (TypeError, ValueError) as error:
            raise UserError(f"{group} {error}: remove that setting or correct its spelling.") from error
    return made


def made(group: str, make: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return make(*arguments)
    except Exception as error:  # torch and Lightning refuse a value with errors of many kinds
        raise UserError(f"{group} cannot be made ({' '.join(str(error).split()).rstrip('.')}): correct it.") from error


def override_key(override: str) -> str:
    """The `a.b` of `+a.b=1`."""
    return override.lstrip("+~").partition("=")[0]
