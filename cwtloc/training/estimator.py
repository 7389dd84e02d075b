"""The site's own network, as an estimator that can be calibrated, fused and exported."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import torch
from pydantic import InstanceOf, NonNegativeInt, PositiveInt
from torch import Tensor

from cwtloc.checks import checked
from cwtloc.errors import UserError
from cwtloc.estimators.protocol import Effort, Estimator, Examples, Site
from cwtloc.models.pipeline import FittedModule, Pipeline, Recipe
from cwtloc.runtime import Arrays
from cwtloc.survey.anchors import cluster_positions
from cwtloc.survey.places import Places
from cwtloc.training.datamodule import FingerprintDataModule
from cwtloc.training.module import PlaceClassifier

MAX_CELLS = 500_000_000  # scans × APs, which training holds in 2 GB of memory


class Trained(NamedTuple):
    model: PlaceClassifier
    data: FingerprintDataModule
    effort: Effort


class FittedNetwork(FittedModule):
    """`checkpoint` is what `PlaceClassifier.load_from_checkpoint` needs."""

    def __init__(self, module: Pipeline, effort: Effort, checkpoint: dict[str, Any]) -> None:
        super().__init__(module, effort)
        self.checkpoint = checkpoint


class _Coarse(Pipeline):
    """A network with fewer classes than there are places. Each class's places share its probability."""

    class_of_place: Tensor
    shares: Tensor

    def __init__(self, pipeline: Pipeline, class_of_place: np.ndarray) -> None:
        super().__init__(pipeline.extractor, pipeline.network)
        self.register_buffer("class_of_place", torch.tensor(class_of_place))
        self.register_buffer("shares", 1 / self.class_of_place.bincount()[self.class_of_place], persistent=False)

    def forward(self, rssi: Tensor) -> dict[str, Tensor]:
        by_class = super().forward(rssi)["probabilities"]
        return {"probabilities": by_class.index_select(1, self.class_of_place) * self.shares}


@checked
@dataclass
class NetworkEstimator(Estimator):
    """A network trained on the site's own scans.

    Attributes:
        train: Trains one. For a refit, it is also told what the first training took. `restore` needs none.
        max_classes: More positions than this are clustered.
        min_scans, max_access_points: Beside another estimator, it is skipped outside these.
    """

    recipe: InstanceOf[Recipe]
    train: Callable[[Recipe, Examples, Effort | None], Trained] | None
    max_classes: int | None = None
    min_scans: NonNegativeInt = 0
    max_access_points: PositiveInt = 50_000

    exports = True

    def unsuited(self, examples: Examples) -> str | None:
        if len(examples.survey) < self.min_scans:
            return f"it adds nothing with fewer than {self.min_scans:,} scans"
        if len(examples.site.access_points) > self.max_access_points:
            return f"with over {self.max_access_points:,} access points it would be slow and large"
        if len(examples.survey) * len(examples.site.access_points) > MAX_CELLS:
            return f"it cannot hold over {MAX_CELLS:,} scans × access points"
        return None

    def check(self, site: Site) -> None:
        self.recipe.pipeline(site, min(len(site.places), self.max_classes or len(site.places)))

    def fit(self, examples: Examples, like: FittedNetwork | None = None) -> FittedNetwork:
        site, places, classes = examples.site, examples.site.places, None
        if len(examples.survey) * len(site.access_points) > MAX_CELLS:
            raise UserError(f"A network cannot hold over {MAX_CELLS:,} scans × access points: use experiment=matcher.")
        if site.task == "position" and self.max_classes and len(places) > self.max_classes:
            classes = cluster_positions(places.positions_m, places.labels, self.max_classes)
            coarse = replace(site, places=Places.averaged(places.table, classes, places.frame))
            examples = replace(examples, site=coarse, place_of_scan=classes[examples.place_of_scan])
        assert self.train is not None
        model, data, effort = self.train(self.recipe, examples, like.effort if like else None)
        pipeline = Pipeline(data.extractor, model.network).float().cpu()
        if not all(values.isfinite().all() for values in pipeline.state_dict().values()):
            effort = replace(effort, diverged=True)
            for values in pipeline.state_dict().values():
                values.zero_()  # every place is then equally likely, and the run scores as a blind guess
        pipeline = pipeline if classes is None else _Coarse(pipeline, classes)
        pipeline.limit(data.rssi, self.recipe.headroom_db)
        return FittedNetwork(pipeline, effort, model.weights_checkpoint())

    def restore(self, site: Site, state: Arrays) -> FittedModule:
        if (classes := state.get("class_of_place")) is None:
            pipeline = self.recipe.pipeline(site)
        else:
            pipeline = _Coarse(self.recipe.pipeline(site, int(classes.max()) + 1), classes)
        pipeline.restore(state)
        return FittedModule(pipeline)
