"""A Lightning training step against a bare torch loop on the same model and batches."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch

from cwtloc.locating.fitting.fit import make_examples
from cwtloc.locating.fitting.holdout import task_scans
from cwtloc.research.config.build import make_experiment
from cwtloc.research.config.settings import compose_settings
from cwtloc.training.network import NetworkEstimator
from cwtloc.training.progress import Progress
from cwtloc.training.trainer import new_trainer
from experiments.benchmarks.measuring import Result, side_by_side

STEPS = 250


def compare(what: str, overrides: list[str]) -> Result:
    experiment = make_experiment(compose_settings(overrides))
    network, scans = experiment.method.estimators["model"], task_scans(experiment.survey, experiment.task)
    assert isinstance(network, NetworkEstimator)
    examples = make_examples(scans, scans.take(np.arange(0)), experiment.task, experiment.method)
    module, data = network.prepare(examples, STEPS, torch.device("cpu"))
    data.setup("fit")

    def lightning() -> None:
        trainer = new_trainer(network.make_trainer, STEPS, None, [Progress(what)], validate=False)
        trainer.fit(module, train_dataloaders=data.train_dataloader())

    def bare() -> None:
        optimizer = network.schedule.optimizer(module.pipeline.parameters())
        for _ in range(STEPS):
            optimizer.zero_grad()
            module.loss(*data.training_batch()).backward()
            optimizer.step()

    times = side_by_side({"Lightning": lightning, "bare": bare}, rounds=3)
    detail = "; ".join(f"{name}: {1e3 * seconds / STEPS:.1f} ms" for name, seconds in times.items())
    return Result(f"Lightning step, {what}", times["Lightning"] / times["bare"], "× the time", most=1.25, detail=detail)


def run(folder: Path) -> Iterator[Result]:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    yield compare("the paper's CNN on the simulated site", ["~experiment"])
    yield compare("the recommended model on uji", ["experiment=recommended", "data=uji", "training.one_cycle=false"])
    torch.set_flush_denormal(False)
