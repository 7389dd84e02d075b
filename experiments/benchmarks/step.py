"""Lightning's overhead: a run's Trainer against a bare torch loop, on the same model and batches."""

import itertools
from collections.abc import Iterator
from pathlib import Path

import torch

from cwtloc.locating.fitting.examples import make_examples
from cwtloc.research.config.build import make_experiment, make_method
from cwtloc.research.config.compose import compose
from cwtloc.research.config.settings import create
from cwtloc.research.config.trainer import make_trainer
from cwtloc.training import FingerprintDataModule, PlaceClassifier
from cwtloc.training.estimator import NetworkEstimator
from experiments.benchmarks.measuring import Result, side_by_side

STEPS = 250


def compare(what: str, overrides: list[str], folder: Path) -> Result:
    settings = compose(
        [
            *overrides,
            f"trainer.max_steps={STEPS}",
            "+trainer.limit_val_batches=0",
            "trainer=cpu",
            "trainer.precision=32",
        ]
    ).settings
    experiment, method = make_experiment(settings), make_method(settings)
    side, network = experiment.split()[0], method.estimators["model"]
    assert isinstance(network, NetworkEstimator)
    recipe, examples = network.recipe, make_examples(side.train, side.task, method, side.validation)
    batch_size, optimizer = settings["training"]["batch_size"], create(settings, "optimizer", partial=True)
    data = FingerprintDataModule(
        examples, recipe.features, augment=recipe.augment, normalise=recipe.normalise, batch_size=batch_size
    )
    model = PlaceClassifier(recipe.model(input_shape=data.input_shape, num_places=data.num_places), optimizer)

    def lightning() -> None:
        make_trainer(settings, folder, [], None, data).fit(model, data)

    def bare() -> None:
        own = optimizer(model.parameters(), fused=True)
        for features, targets in itertools.islice(
            itertools.chain.from_iterable(itertools.repeat(data.train_dataloader())), STEPS
        ):
            torch.set_flush_denormal(True)
            own.zero_grad()
            model.loss(model(features), targets).backward()
            own.step()
            torch.set_flush_denormal(False)

    times = side_by_side({"Lightning": lightning, "bare": bare}, rounds=3)
    detail = "; ".join(f"{name}: {1e3 * seconds / STEPS:.2f} ms" for name, seconds in times.items())
    return Result(f"Lightning step, {what}", times["Lightning"] / times["bare"], "× the time", most=1.25, detail=detail)


def run(folder: Path) -> Iterator[Result]:
    torch.set_num_threads(1)
    yield compare("A_tuned on library_small", ["data=library_small"], folder)
    yield compare("the paper's CNN on the simulated site", ["experiment=A"], folder)
    yield compare("the recommended model on uji", ["experiment=recommended", "data=uji"], folder)
