"""Searching settings with Optuna, for the lowest validation error. Each trial is an ordinary run."""

import statistics
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import optuna
import pandas as pd
import yaml
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import ChoiceSweep, IntervalSweep, Override, RangeSweep, Transformer
from omegaconf import OmegaConf
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.storages.journal import JournalFileBackend, JournalFileOpenLock, JournalStorage
from optuna.trial import FrozenTrial, TrialState
from pydantic import PositiveInt

from cwtloc.checks import Seed, Some, checked
from cwtloc.errors import UserError
from cwtloc.files import atomic_path, csv_text
from cwtloc.research.config.build import make_experiment
from cwtloc.research.config.compose import Config, compose_root
from cwtloc.research.config.effect import refuse_unused
from cwtloc.research.config.naming import method_name
from cwtloc.research.config.settings import create, made, override_key, plain_errors, written
from cwtloc.research.launch import Command
from cwtloc.research.running import run_overrides
from cwtloc.research.runs.identity import digest, run_hashes
from cwtloc.research.runs.record import folder_words

LEAST_ERROR = 1e-3  # so that one survey without a mistake does not hide the others in a geometric mean


@checked
@dataclass(frozen=True)
class Plan:
    """The config's `hparams_search`.

    Attributes:
        space: Keys, each with its values as a Hydra sweep writes them.
        surveys: Overrides for each survey that a trial is run on. Its score is the geometric mean of their errors.
    """

    space: dict[str, str]
    trials: PositiveInt = 24
    surveys: Some[str] = ("",)
    seed: Seed = 0


class Search:
    """Its state lies in its folder, so the same command resumes it, and more trials extend it."""

    def __init__(self, command: Command) -> None:
        self._loader, swept = command.loader, command.swept
        self._fixed = [
            each
            for each in command.overrides
            if override_key(each) not in swept and not override_key(each).startswith("hparams_search")
        ]
        if any(each.startswith("hydra/launcher") for each in self._fixed):
            raise UserError("A search runs its trials in turn, since each depends on the last: remove hydra/launcher.")
        with plain_errors():
            self.plan: Plan = create(written(command.config), "hparams_search")
            root = compose_root([*self._fixed, *self.plan.surveys[0].split()], self._loader)
            config = Config.of(root, root.hydra)
            refuse_unused(
                config.overrides | {key: each.input_line or key for key, each in swept.items()}, config.unused, swept
            )
            self.space = {
                each.get_key_element(): _distribution(each)
                for each in (_applicable(self.plan, config) | swept).values()
            }
            hashes = run_hashes(config.settings, make_experiment(config.settings).survey)
        if not self.space:
            raise UserError("This method has none of the search's settings: add some, as in model.trees=100,200.")
        self._present = _present_values(self.space, config)
        identity = digest([hashes.model_dump(), config.settings["seed"], self.plan.surveys, self.plan.seed, self.space])
        self.folder = Path(command.config.runs_dir, f"search-{folder_words(method_name(config))}-{identity[:8]}")
        self.study = _open_study(self.folder / "optuna.log")

    @property
    def done(self) -> list[FrozenTrial]:
        return self.study.get_trials(states=[TrialState.COMPLETE])

    def trials(self) -> Iterator[FrozenTrial]:
        """Run those that are missing. The first has the method's present settings, as far as the space holds them."""
        for interrupted in self.study.get_trials(states=[TrialState.RUNNING]):
            self.study.tell(interrupted.number, state=TrialState.FAIL)
        while (count := len(self.done)) < self.plan.trials:
            if not count:
                self.study.enqueue_trial(self._present)
            # Seeded by the count, so that an interrupted trial is drawn again, and finds its runs.
            self.study.sampler = optuna.samplers.TPESampler(seed=self.plan.seed + count)
            trial = self.study.ask(self.space)
            errors = [self._error([*survey.split(), *overrides_of(trial.params)]) for survey in self.plan.surveys]
            trial.set_user_attr("errors", errors)
            score = statistics.geometric_mean(max(each, LEAST_ERROR) for each in errors) if errors[1:] else errors[0]
            finished = self.study.tell(trial, score)
            self._write_table()
            yield finished

    def _error(self, overrides: list[str]) -> float:
        overrides = [*self._fixed, *overrides, f"runs_dir='{self.folder}'"]
        run = run_overrides(overrides, loader=self._loader, swept=list(map(override_key, self.space))).run
        if "val_error" not in run.metrics:
            raise UserError("The survey is too small to hold out validation scans, so there is nothing to search by.")
        return run.validation_error

    def _write_table(self) -> None:
        rows = []
        for trial in self.done:
            errors = trial.user_attrs["errors"]
            by_survey = {f"survey {number}": error for number, error in enumerate(errors, 1) if errors[1:]}
            settings = dict(each.lstrip("+").split("=", 1) for each in overrides_of(trial.params))
            rows.append({"val_error": trial.value, **by_survey, **settings})
        with atomic_path(self.folder / "trials.csv") as scratch:
            scratch.write_text(csv_text(pd.DataFrame(rows).round(4)), encoding="utf-8")


def overrides_of(parameters: Mapping[str, Any]) -> list[str]:
    return [f"{key}={value:.3g}" if isinstance(value, float) else f"{key}={value}" for key, value in parameters.items()]


def _open_study(path: Path) -> optuna.Study:
    path.parent.mkdir(parents=True, exist_ok=True)
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    # Its default lock is a symbolic link, which Windows allows only to administrators.
    storage = JournalStorage(JournalFileBackend(str(path), JournalFileOpenLock(str(path))))
    return optuna.create_study(storage=storage, study_name="search", direction="minimize", load_if_exists=True)


def _applicable(plan: Plan, config: Config) -> dict[str, Override]:
    """Of the plan's space, the settings that the method has and the command leaves open."""
    settings, lacking = OmegaConf.create(config.settings), object()
    return {
        key: OverridesParser.create().parse_override(f"{key}={values}")
        for key, values in plan.space.items()
        if OmegaConf.select(settings, key, default=lacking) is not lacking and key not in config.overrides
    }


def _distribution(override: Override) -> BaseDistribution:
    """As Hydra's own Optuna sweeper reads them. That one needs an Optuna before 3, and crashes with stored trials."""
    sweep = override.value()
    if isinstance(sweep, IntervalSweep):
        is_whole = isinstance(sweep.start, int) and isinstance(sweep.end, int)
        kind: Callable[..., BaseDistribution] = IntDistribution if is_whole else FloatDistribution
        return made(override.key_or_group, partial(kind, sweep.start, sweep.end, log="log" in sweep.tags))
    if isinstance(sweep, ChoiceSweep | RangeSweep):
        return CategoricalDistribution([str(each) for each in override.sweep_iterator(Transformer.str)])
    raise UserError(f"{override.input_line} is no range to search: write choices as 8,16 or a range as interval(0,1).")


def _present_values(space: Mapping[str, BaseDistribution], config: Config) -> dict[str, Any]:
    """Those that lie within the space."""
    settings, present = OmegaConf.create(config.settings), dict[str, Any]()
    for key, own in space.items():
        value: Any = config.choices.get(key) or OmegaConf.select(settings, override_key(key))
        if isinstance(own, IntDistribution | FloatDistribution):
            inside: list[Any] = [value] if isinstance(value, int | float) and own.low <= value <= own.high else []
        else:
            assert isinstance(own, CategoricalDistribution)
            inside = [each for each in own.choices if yaml.safe_load(str(each)) == value]
        present |= {key: inside[0]} if inside else {}
    return present
