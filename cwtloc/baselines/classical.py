"""Nearest neighbours and trees, on any feature."""

import torch

from cwtloc.baselines.classifiers import Classical
from cwtloc.estimators.protocol import Estimator, Examples, Site
from cwtloc.models.pipeline import FittedModule, Pipeline, Recipe, seed_everything
from cwtloc.runtime import Arrays


class ClassicalEstimator(Estimator):
    """For a recipe whose model is a `Classical`."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe

    def _build(self, site: Site) -> Pipeline:
        return Pipeline(self.recipe, len(site.access_points), len(site.places))

    def check(self, site: Site) -> None:
        self._build(site)

    def fit(self, examples: Examples, like: FittedModule | None = None) -> FittedModule:
        seed_everything(examples.seed)
        pipeline, rssi = self._build(examples.site), torch.from_numpy(examples.rssi())
        if like is not None:  # validation's choices are the single numbers; the rest has the earlier site's shape
            choices = {name: torch.tensor(value) for name, value in like.state().items() if value.ndim == 0}
            pipeline.load_state_dict(choices, strict=False)
        pipeline.fit_features(rssi)
        validation = torch.from_numpy(examples.validation.readings(examples.site.access_points))
        assert isinstance(pipeline.network, Classical)
        pipeline.network.fit(
            pipeline.features_of(rssi),
            torch.tensor(examples.place_of_scan),
            pipeline.features_of(validation),
            lambda votes: examples.cost(votes.numpy()),
        )
        pipeline.limit(rssi, self.recipe.headroom_db)
        return FittedModule(pipeline)

    def restore(self, site: Site, state: Arrays) -> FittedModule:
        pipeline = self._build(site)
        pipeline.restore(state)
        return FittedModule(pipeline)
