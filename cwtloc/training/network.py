"""The site's own network, as an estimator."""

from dataclasses import dataclass

import pytorch_lightning as pl
import torch
from torch import nn

from cwtloc.errors import UserError
from cwtloc.estimators.modules import FittedModule, Pipeline, Recipe, seed_everything
from cwtloc.estimators.protocol import Effort, Estimator, Examples, Site
from cwtloc.graphs import Arrays
from cwtloc.inference.decoder import Decoder
from cwtloc.training.datamodule import FingerprintDataModule
from cwtloc.training.module import KeepBest, PlaceClassifier
from cwtloc.training.progress import Progress
from cwtloc.training.schedule import Schedule, Targets
from cwtloc.training.trainer import TrainerFactory, new_trainer


@dataclass
class NetworkEstimator(Estimator):
    """Attributes:
    augment: A module that alters every batch afresh, if there is one.
    top_k: As the decoder has it, for the validation rounds.
    """

    recipe: Recipe
    schedule: Schedule
    targets: Targets
    make_trainer: TrainerFactory
    augment: nn.Module | None = None
    top_k: int | None = None

    exports = True

    def build(self, site: Site) -> Pipeline:
        return Pipeline(self.recipe, len(site.access_points), len(site.places))

    def check(self, site: Site) -> None:
        self.build(site)

    def prepare(
        self, examples: Examples, steps: int, device: torch.device
    ) -> tuple[PlaceClassifier, FingerprintDataModule]:
        """An untrained network, and its batches."""
        site = examples.site
        pipeline = self.build(site).to(device)
        data = FingerprintDataModule(pipeline, examples, self.schedule, self.targets, self.augment)
        pipeline.fit_features(data.rssi)
        decoder = Decoder(site.places, site.task == "position", self.top_k)
        return PlaceClassifier(pipeline.train(), decoder, self.schedule, self.targets, steps), data

    def fit(self, examples: Examples, like: FittedModule | None = None) -> FittedModule:
        schedule, validates = self.schedule, len(examples.validation) > 0
        callbacks: list[pl.Callback] = [Progress("Final fit" if like else "Training")]
        if schedule.patience and validates:
            callbacks.append(KeepBest(schedule.patience))
        steps = like.effort.steps if like and schedule.patience else schedule.steps(len(examples.survey))
        trainer = new_trainer(self.make_trainer, steps, examples.logger, callbacks, validates)
        device = trainer.strategy.root_device
        seed_everything(examples.seed)
        module, data = self.prepare(examples, trainer.max_steps, device)
        torch.set_flush_denormal(True)  # tiny probabilities would otherwise slow a CPU severalfold
        try:
            trainer.fit(module, datamodule=data)
        finally:
            torch.set_flush_denormal(False)
        pipeline = module.pipeline.to(device)  # Lightning hands the module back on the CPU
        if not all(parameter.isfinite().all() for parameter in pipeline.parameters()):
            raise UserError("Training diverged: lower training.optimizer.lr.")
        pipeline.limit(data.rssi, self.recipe.headroom_db)
        parameters = sum(parameter.numel() for parameter in pipeline.parameters())
        return FittedModule(pipeline, Effort(trainer.global_step, schedule.batch_size, parameters))

    def restore(self, site: Site, state: Arrays) -> FittedModule:
        pipeline = self.build(site)
        pipeline.restore(state)
        return FittedModule(pipeline)
