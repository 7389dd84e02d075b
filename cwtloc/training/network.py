"""The site's own network, as an estimator."""

from dataclasses import dataclass, replace

import numpy as np
import pytorch_lightning as pl
import torch
from torch import Tensor, nn
from torch.optim.swa_utils import update_bn

from cwtloc.errors import UserError
from cwtloc.estimators.protocol import Effort, Estimator, Examples, Site
from cwtloc.locating.inference.decoder import Decoder
from cwtloc.models.pipeline import FittedModule, Pipeline, Recipe, seed_everything
from cwtloc.runtime import Arrays
from cwtloc.survey.anchors import cluster_positions
from cwtloc.survey.places import Places
from cwtloc.training.datamodule import FingerprintDataModule
from cwtloc.training.module import KeepBest, PlaceClassifier
from cwtloc.training.progress import Progress
from cwtloc.training.schedule import Schedule, Targets
from cwtloc.training.trainer import TrainerFactory, new_trainer, train

MAX_CELLS = 500_000_000  # scans × APs, which training holds in memory
BATCH_NORM_BATCHES = 32


@dataclass(frozen=True)
class Worthwhile:
    """The surveys on which a network adds to the matcher. docs/choosing-a-method.md has the evidence."""

    min_scans: int = 0
    max_access_points: int = 50_000


class _Coarse(Pipeline):
    """A network with fewer classes than there are places. Each class's places share its probability."""

    class_of_place: Tensor
    shares: Tensor

    def __init__(self, recipe: Recipe, num_access_points: int, class_of_place: np.ndarray) -> None:
        super().__init__(recipe, num_access_points, int(class_of_place.max()) + 1)
        self.register_buffer("class_of_place", torch.tensor(class_of_place))
        self.register_buffer("shares", 1 / self.class_of_place.bincount()[self.class_of_place], persistent=False)

    def forward(self, rssi: Tensor) -> dict[str, Tensor]:
        return {
            "probabilities": super().forward(rssi)["probabilities"].index_select(1, self.class_of_place) * self.shares
        }


@dataclass
class NetworkEstimator(Estimator):
    """A network trained on the site's own scans.

    Attributes:
        augment: A module that alters every batch afresh, if there is one.
        top_k: As the decoder has it, for the validation rounds.
        max_classes: More positions than this are clustered.
    """

    recipe: Recipe
    schedule: Schedule
    targets: Targets
    make_trainer: TrainerFactory
    augment: nn.Module | None = None
    top_k: int | None = None
    max_classes: int | None = None
    worthwhile: Worthwhile | None = None

    exports = True

    def unsuited(self, examples: Examples) -> str | None:
        limits, site = self.worthwhile or Worthwhile(), examples.site
        if len(examples.survey) < limits.min_scans:
            return f"it adds nothing with fewer than {limits.min_scans:,} scans"
        if len(site.access_points) > limits.max_access_points:
            return f"with over {limits.max_access_points:,} access points it would be slow and large"
        if len(examples.survey) * len(site.access_points) > MAX_CELLS:
            return f"it cannot hold over {MAX_CELLS:,} scans × access points"
        return None

    def check(self, site: Site) -> None:
        Pipeline(self.recipe, len(site.access_points), min(len(site.places), self.max_classes or len(site.places)))

    def _build(self, examples: Examples) -> tuple[Pipeline, Examples]:
        """An untrained pipeline, and the examples in terms of its classes."""
        site, places = examples.site, examples.site.places
        if len(examples.survey) * len(site.access_points) > MAX_CELLS:
            raise UserError(f"A network cannot hold over {MAX_CELLS:,} scans × access points: use experiment=matcher.")
        if site.task != "position" or len(places) <= (self.max_classes or len(places)):
            return Pipeline(self.recipe, len(site.access_points), len(places)), examples
        classes = cluster_positions(places.positions_m, places.labels, self.max_classes or len(places))
        coarse = Places.averaged(places.table, classes, places.frame)
        examples = replace(examples, site=replace(site, places=coarse), place_of_scan=classes[examples.place_of_scan])
        return _Coarse(self.recipe, len(site.access_points), classes), examples

    def prepare(
        self, examples: Examples, steps: int, device: torch.device
    ) -> tuple[PlaceClassifier, FingerprintDataModule]:
        """An untrained network, and its batches."""
        pipeline, examples = self._build(examples)
        site, pipeline = examples.site, pipeline.to(device)
        data = FingerprintDataModule(pipeline, examples, self.schedule, self.targets, self.augment)
        pipeline.fit_features(data.rssi)
        decoder = Decoder(site.places, site.task == "position", self.top_k)
        return PlaceClassifier(pipeline.train(), decoder, self.schedule, self.targets, steps), data

    def fit(self, examples: Examples, like: FittedModule | None = None) -> FittedModule:
        schedule, validates = self.schedule, len(examples.validation) > 0
        callbacks: list[pl.Callback] = [Progress("Final fit" if like else "Training")]
        if schedule.patience and validates:
            callbacks.append(KeepBest(schedule.patience))
        steps = (
            like.effort.steps
            if like and schedule.patience
            else schedule.steps(len(examples.survey), examples.provisional)
        )
        trainer = new_trainer(self.make_trainer, steps, examples.logger, callbacks, validates)
        device = trainer.strategy.root_device
        seed_everything(examples.seed)
        module, data = self.prepare(examples, trainer.max_steps, device)
        train(trainer, module, data)
        pipeline = module.pipeline.to(device)  # Lightning hands the module back on the CPU
        if not all(parameter.isfinite().all() for parameter in pipeline.parameters()):
            raise UserError("Training diverged: lower training.optimizer.lr.")
        # Batch norm's running statistics trail the weights, which ruins a short training.
        update_bn((data.training_batch() for _ in range(BATCH_NORM_BATCHES)), pipeline.network)
        pipeline.limit(data.rssi, self.recipe.headroom_db)
        parameters = sum(parameter.numel() for parameter in pipeline.parameters())
        return FittedModule(pipeline, Effort(trainer.global_step, schedule.batch_size, parameters))

    def restore(self, site: Site, state: Arrays) -> FittedModule:
        if "class_of_place" in state:
            pipeline: Pipeline = _Coarse(self.recipe, len(site.access_points), state["class_of_place"])
        else:
            pipeline = Pipeline(self.recipe, len(site.access_points), len(site.places))
        pipeline.restore(state)
        return FittedModule(pipeline)
