"""A Lightning training step against a bare torch loop on the same model and batches."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch

from cwtloc.cli.config import compose_settings, make_experiment
from cwtloc.training.datamodule import FingerprintDataModule
from cwtloc.training.learn import build, new_trainer
from cwtloc.training.module import PlaceClassifier
from cwtloc.training.parts import numbered
from cwtloc.training.progress import Progress
from experiments.benchmarks.measuring import Result, side_by_side

STEPS = 250


def compare(what: str, overrides: list[str]) -> Result:
    experiment = make_experiment(compose_settings([*overrides, "training.one_cycle=false"] if overrides else []))
    method = experiment.method
    model, survey, places = build(numbered(experiment.survey, experiment.task), experiment.task, method)
    data = FingerprintDataModule(model, method, survey, places, survey.take(np.arange(0)))
    data.setup("fit")
    module = PlaceClassifier(model.pipeline.train(), method, STEPS)

    def lightning() -> None:
        trainer = new_trainer(experiment.make_trainer, STEPS, None, [Progress(what)], validate=False)
        trainer.fit(module, train_dataloaders=data.train_dataloader())

    def bare() -> None:
        optimizer = method.schedule.optimizer(model.pipeline.parameters())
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
    yield compare("the paper's CNN on the simulated site", [])
    yield compare("the recommended model on uji", ["experiment=recommended", "data=uji"])
    torch.set_flush_denormal(False)
