"""Running what a config describes, unless that was done before."""

import shutil
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock
from hydra._internal.config_loader_impl import ConfigLoaderImpl

from cwtloc.errors import UserError
from cwtloc.research.config import naming
from cwtloc.research.config.build import make_experiment
from cwtloc.research.config.compose import Config, compose_root
from cwtloc.research.config.effect import refuse_unused, unused_on_data
from cwtloc.research.config.settings import plain_errors
from cwtloc.research.runs.folder import RunFolder
from cwtloc.research.runs.identity import run_hashes
from cwtloc.research.runs.record import LOCK, Run
from cwtloc.survey.survey import Survey

FROM_PYTHON = "a survey given from Python:"


class Done(NamedTuple):
    """`unused` has the overrides of a sweep that this run had no use for, each with the reason."""

    run: Run
    is_earlier: bool
    unused: dict[str, str]


def run_overrides(
    overrides: Sequence[str],
    survey: Survey | None = None,
    loader: ConfigLoaderImpl | None = None,
    swept: Collection[str] = (),
) -> Done:
    """One run, without Hydra's command line. `survey` stands in for `data`."""
    if survey and (data := [each for each in overrides if each.lstrip("+").startswith(("data=", "data."))]):
        raise UserError(f"{data[0]} has no effect, since a survey is given: remove it.")
    root = compose_root([*overrides, *(["data=file"] if survey else [])], loader)
    if survey:
        root.data.path = f"{FROM_PYTHON} {survey.digest()}"
    with plain_errors():
        if root.hydra.sweeper.params or root.get("hparams_search"):
            raise UserError("A study or a search is many runs: use `cwtloc train`, or call cwtloc.train for each.")
        return run_config(Config.of(root, root.hydra), Path(root.hydra.run.dir), survey, swept)


def run_config(config: Config, path: Path, survey: Survey | None = None, swept: Collection[str] = ()) -> Done:
    """`swept` has the keys that this run's sweep varies."""
    settings = config.settings
    refuse_unused(config.overrides, config.unused, swept)
    experiment = make_experiment(settings, survey)
    unused = refuse_unused(
        config.overrides, config.unused | unused_on_data(settings, experiment.survey, experiment.task), swept
    )
    folder = RunFolder(
        path,
        config.stored(),
        naming.method_facts(config),
        naming.study_facts(config),
        run_hashes(settings, experiment.survey),
    )
    path.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(path / LOCK):  # two of a sweep's jobs can be the same run
            if earlier := folder.finished():
                return Done(earlier, True, unused)
            from cwtloc.research.train import train  # Lightning takes seconds to import

            train(settings, experiment, folder)
            return Done(Run.load(path), False, unused)
    finally:
        if {each.name for each in path.iterdir()} <= {LOCK}:  # it was refused
            shutil.rmtree(path, ignore_errors=True)
