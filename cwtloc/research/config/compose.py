"""Composing a config from conf/ and overrides.

Hydra's `compose` and `@hydra.main` keep one search path for the whole process, and so fail inside a program that
uses Hydra itself. This uses the loader behind them, which is why requirements.txt holds Hydra to 1.3.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from hydra import version
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.utils import setup_globals
from hydra.types import RunMode
from omegaconf import DictConfig

import cwtloc
from cwtloc.errors import UserError
from cwtloc.research.config.effect import unknown_settings, without_unused
from cwtloc.research.config.settings import Settings, override_key, plain_errors, resolved, written

_PACKAGE = Path(cwtloc.__file__).parent
# A wheel holds conf/ inside the package; a checkout holds it beside.
CONFIG_DIR = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"
ORIGIN = "composed_from"  # in a run's config.yaml: its overrides and choices, which name it when it is run again


@dataclass(frozen=True, eq=False)
class Config:
    """One run's config.

    Attributes:
        settings: Resolved, and without the groups that this method does not use.
        choices: The option taken in each config group.
        overrides: Those of the command and the sweep, by their keys.
        unused: What was left out of `settings`, each key with the reason.
    """

    settings: Settings
    choices: dict[str, str]
    overrides: dict[str, str]
    unused: dict[str, str]

    @classmethod
    def of(cls, config: DictConfig, hydra: Any) -> Self:
        raw = written(config)
        origin = raw.pop(ORIGIN, {})
        settings, unused = without_unused(resolved(raw))
        mentioned = set(re.findall(r"\$\{(?:oc\.select:)?([\w.]+)", str(raw)))
        unused |= {} if origin else unknown_settings(settings, mentioned)
        choices = {group: option for group, option in hydra.runtime.choices.items() if option and "hydra" not in group}
        overrides = {
            override_key(each): each.lstrip("+") for each in (*origin.get("overrides", ()), *hydra.overrides.task)
        }
        return cls(settings, origin.get("choices", {}) | choices, overrides, unused)

    def stored(self) -> Settings:
        """What a run's config.yaml holds."""
        return self.settings | {ORIGIN: {"overrides": list(self.overrides.values()), "choices": self.choices}}


def config_loader(main_dir: Path = CONFIG_DIR, extra_dir: Path | None = None) -> ConfigLoaderImpl:
    setup_globals()
    if not version.base_at_least("1.2"):  # unless the calling program has chosen
        version.setbase("1.3")
    search_path = create_config_search_path(str(main_dir.resolve()))
    for folder in {CONFIG_DIR, extra_dir or CONFIG_DIR} - {main_dir}:
        if not folder.is_dir():
            raise UserError(f"There is no config folder {folder}.")
        search_path.prepend("command-line", f"file://{folder.resolve()}", SearchPathQuery(provider="schema"))
    return ConfigLoaderImpl(search_path)


def compose_root(overrides: Sequence[str], loader: ConfigLoaderImpl | None = None) -> DictConfig:
    """With Hydra's own part."""
    with plain_errors():
        return (loader or config_loader()).load_configuration("config", list(overrides), RunMode.RUN, from_shell=False)


def compose(overrides: Sequence[str]) -> Config:
    root = compose_root(overrides)
    with plain_errors():
        return Config.of(root, root.hydra)
