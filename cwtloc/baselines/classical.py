"""Nearest neighbours and trees, on any feature."""

from dataclasses import dataclass

import torch

from cwtloc.augment.copies import with_copies
from cwtloc.baselines.classifiers import Classical
from cwtloc.estimators.protocol import Effort, Estimator, Examples, Site
from cwtloc.models.pipeline import FittedModule, Recipe
from cwtloc.runtime import Arrays


@dataclass
class ClassicalEstimator(Estimator):
    """For a recipe whose model is a `Classical`."""

    recipe: Recipe

    def check(self, site: Site) -> None:
        self.recipe.pipeline(site)

    def fit(self, examples: Examples, like: FittedModule | None = None) -> FittedModule:
        torch.manual_seed(examples.seed)
        pipeline, access_points = self.recipe.pipeline(examples.site), examples.site.access_points
        if like is not None:  # validation's choices are the single numbers; the rest has the earlier site's shape
            choices = {name: torch.tensor(value) for name, value in like.state().items() if value.ndim == 0}
            pipeline.load_state_dict(choices, strict=False)
        rssi, rows = with_copies(self.recipe.augment, examples.survey, access_points, examples.seed)
        pipeline.extractor.fit(rssi)
        assert isinstance(pipeline.network, Classical)
        pipeline.network.fit(
            pipeline.extractor.in_batches(rssi),
            torch.tensor(examples.place_of_scan[rows]),
            pipeline.extractor.in_batches(torch.from_numpy(examples.validation.readings(access_points))),
            lambda votes: examples.cost(votes.numpy()),
        )
        pipeline.limit(rssi, self.recipe.headroom_db)
        return FittedModule(pipeline, Effort(examples=len(rows)))

    def restore(self, site: Site, state: Arrays) -> FittedModule:
        pipeline = self.recipe.pipeline(site)
        pipeline.restore(state)
        return FittedModule(pipeline)
