"""Running what a config describes, unless that was done before."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from omegaconf import OmegaConf

from cwtloc.errors import UserError
from cwtloc.research.config import naming
from cwtloc.research.config.build import make_experiment
from cwtloc.research.config.settings import compose_config, create, plain_errors, resolved
from cwtloc.research.runs import record
from cwtloc.research.runs.identity import run_hashes
from cwtloc.survey.survey import Survey

FROM_PYTHON = "a survey given from Python:"


def run_overrides(overrides: Sequence[str], survey: Survey | None = None) -> record.Run:
    """One run, without Hydra's command line. `survey` stands in for `data`."""
    config = compose_config([*overrides, *(["data=file"] if survey else [])], with_hydra=True)
    if survey:
        config.data.path = f"{FROM_PYTHON} {survey.digest()}"
    with plain_errors():
        if config.hydra.sweeper.params:
            raise UserError("A study is many runs: use `cwtloc train`, or call cwtloc.train for each.")
        return run_config(resolved(config), config.hydra, Path(config.hydra.run.dir), survey)[0]


def run_config(
    settings: dict[str, Any], hydra: Any, folder: Path, survey: Survey | None = None
) -> tuple[record.Run, bool]:
    """The finished run in `folder`, and whether it was there already."""
    experiment = make_experiment(settings, survey)
    hashes = run_hashes(settings, experiment.survey)
    method, study = naming.method_facts(hydra, settings), naming.study_facts(hydra, settings)
    existed, finished = (folder / record.RECORD).exists(), None
    with suppress(record.DamagedRunError):
        finished = record.Run.load(folder).checked() if existed else None
    same = finished and (finished.record.hashes, finished.record.seed) == (hashes, settings["seed"])
    if finished and same and settings["resume"] and (not settings["export"] or (folder / record.MODEL).exists()):
        if (finished.record.method.title, finished.record.study) != (method.title, study):  # neither changes a result
            finished = record.finish(folder, finished.record.model_copy(update={"method": method, "study": study}))
        return finished, True

    from cwtloc.research.runs.run import PreparedRun

    prepared, log = PreparedRun(experiment, settings["export"]), create(settings, "logger")
    if existed:
        print(f"The earlier run in this folder is kept in {record.set_aside(folder)}")
    folder.mkdir(parents=True, exist_ok=True)
    OmegaConf.save(settings, folder / record.CONFIG)
    return prepared.execute(folder, log, method, study, hashes, settings), False
