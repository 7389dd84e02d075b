"""Hydra's command line.

`@hydra.main` cannot build its parser on Python 3.14, refuses overrides on both sides of a flag, and ends the process
when a job fails. So this parses the same flags, and calls the object behind it.
"""

import argparse
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import cast

import yaml
from hydra._internal.callbacks import Callbacks
from hydra._internal.hydra import Hydra
from hydra.core.config_store import ConfigStore
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.core.plugins import Plugins
from hydra.types import HydraContext, RunMode
from omegaconf import DictConfig, OmegaConf

from cwtloc.errors import UserError
from cwtloc.research.config import naming  # noqa: F401 (it registers the resolvers that conf/ uses)
from cwtloc.research.config.compose import CONFIG_DIR, ORIGIN, config_loader
from cwtloc.research.config.settings import plain_errors

# submitit's own hour is too short for a large survey. A job that times out is queued again, and resumes.
SLURM_DEFAULTS = ["hydra.launcher.timeout_min=720", "hydra.launcher.max_num_timeout=3"]
# It takes the job's config, Hydra's own part of it, and the job's folder.
Job = Callable[[DictConfig, DictConfig, Path], object]


def _parser(command: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=command, add_help=False)
    add = parser.add_argument
    add("overrides", nargs="*", help="KEY=VALUE, with dots for nested keys")
    add("--help", "-h", action="store_true", help="list the config groups and settings")
    add("--hydra-help", action="store_true", help="list these flags and Hydra's own groups")
    add("--multirun", "-m", action="store_true", help="run a sweep")
    add("--run", "-r", action="store_true", help="run one job, which is the default")
    add("--cfg", "-c", choices=("job", "hydra", "all"), help="show the config instead of running it")
    add("--resolve", action="store_true", help="with --cfg, resolve its interpolations")
    add("--package", "-p", help="with --cfg, show only this part")
    add(
        "--info",
        "-i",
        nargs="?",
        const="all",
        choices=("all", "config", "defaults", "defaults-tree", "plugins", "searchpath"),
        help="show how Hydra composes it",
    )
    add("--config-dir", "-cd", type=Path, help="a folder with more options for the config groups")
    add("--config-path", "-cp", type=Path, default=CONFIG_DIR, help="a run's folder, to run it again; or another conf/")
    add("--config-name", "-cn", help="the main config's name")
    return parser


class Command:
    """`cwtloc train` or `cwtloc pretrain`, with its arguments."""

    def __init__(self, command: str, config_name: str, arguments: list[str]) -> None:
        self._parser = _parser(command)
        self._options = options = self._parser.parse_intermixed_args(arguments)
        on_cluster = any(each == "hydra/launcher=submitit_slurm" for each in options.overrides)
        self.overrides: list[str] = [*SLURM_DEFAULTS * on_cluster, *options.overrides]
        self.config_name = (options.config_name or config_name).removesuffix(".yaml")
        folder = options.config_path
        if not (main := folder / f"{self.config_name}.yaml").is_file() and not options.config_dir:
            raise UserError(f"There is no {main}: give --config-path a run's folder.")
        if folder != CONFIG_DIR and main.is_file() and "defaults" not in (stored := yaml.safe_load(main.read_bytes())):
            folder, self.config_name = CONFIG_DIR, _as_main_config(stored, main)
        self.loader = config_loader(folder, options.config_dir)
        self._hydra = Hydra(config_name, self.loader)

    def shows(self) -> bool:
        """Print the help or the config, if that is what was asked for."""
        options, name = self._options, self.config_name
        with plain_errors():
            if options.help or options.hydra_help:
                (self._hydra.app_help if options.help else self._hydra.hydra_help)(name, self._parser, options)
            elif options.cfg:
                self._hydra.show_cfg(name, self.overrides, options.cfg, options.package, options.resolve)
            elif options.info:
                self._hydra.show_info(options.info, name, self.overrides)
        return bool(options.help or options.hydra_help or options.cfg or options.info)

    @cached_property
    def config(self) -> DictConfig:
        """What all its jobs share."""
        with plain_errors():
            return self.loader.load_configuration(self.config_name, self.overrides, RunMode.MULTIRUN)

    @property
    def is_sweep(self) -> bool:
        return self._options.multirun or self.config.hydra.mode == RunMode.MULTIRUN

    @property
    def swept(self) -> dict[str, Override]:
        """The overrides with several values, a study's and then the command's, by their keys."""
        study = [f"{key}={values}" for key, values in (self.config.hydra.sweeper.get("params") or {}).items()]
        latest = {
            each.key_or_group: each
            for each in OverridesParser.create(self.loader).parse_overrides([*study, *self.overrides])
        }
        return {key: each for key, each in latest.items() if each.is_sweep_override()}

    def run(self, job: Job) -> None:
        with plain_errors():
            if self.is_sweep:
                self._sweep(partial(_task, job))
                return
            result = self._hydra.run(self.config_name, partial(_task_or_refusal, job), self.overrides).return_value
        if isinstance(result, UserError):
            raise result

    def _sweep(self, task: Callable[[DictConfig], object]) -> None:
        """`Hydra.multirun` with a shorter check. Its own composes every job first, while the workers are idle."""
        config = self._hydra.compose_config(
            self.config_name, self.overrides, RunMode.MULTIRUN, with_log_configuration=True
        )
        callbacks = Callbacks(config)
        callbacks.on_multirun_start(config=config, config_name=self.config_name)
        context = HydraContext(config_loader=self.loader, callbacks=callbacks)
        sweeper = Plugins.instance().instantiate_sweeper(config=config, hydra_context=context, task_function=task)
        check = sweeper.validate_batch_is_legal
        sweeper.validate_batch_is_legal = lambda batch: check(_with_each_override(batch))  # type: ignore[method-assign]
        sweeper.sweep(arguments=cast(list[str], OmegaConf.to_container(config.hydra.overrides.task)))
        callbacks.on_multirun_end(config=config, config_name=self.config_name)


def _with_each_override(jobs: Sequence[Sequence[str]]) -> list[Sequence[str]]:
    """The first job that has each."""
    first = {override: number for number, job in reversed(list(enumerate(jobs))) for override in job}
    return [jobs[number] for number in sorted(set(first.values()))]


def _task(job: Job, config: DictConfig) -> object:
    hydra = HydraConfig.get()
    return job(config, hydra, Path(hydra.runtime.output_dir))  # type: ignore[arg-type]


def _task_or_refusal(job: Job, config: DictConfig) -> object:
    try:
        return _task(job, config)
    except UserError as refusal:  # raised through Hydra, it would get a second message
        return refusal


def _as_main_config(stored: dict, path: Path) -> str:
    """Make a run's config.yaml composable again. Returns its name."""
    if ORIGIN not in stored:
        raise UserError(f"{path} is from a cwtloc that did not record how to run it again: repeat its command.")
    if "wavelet" in (stored.get("features") or {}):
        stored["features"]["wavelet"] = "${wavelet}"
    ConfigStore.instance().store("stored_run", {"defaults": [{"hydra": "default"}, "_self_"], **stored})
    return "stored_run"
