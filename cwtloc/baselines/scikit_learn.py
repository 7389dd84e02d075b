"""Any scikit-learn classifier or regressor, on any feature."""

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from scipy.spatial import KDTree
from sklearn.base import clone, is_classifier, is_regressor
from torch import nn

from cwtloc.augment.copies import with_copies
from cwtloc.errors import UserError
from cwtloc.estimators.protocol import Estimator, Examples, Fitted, Site
from cwtloc.models.pipeline import Pipeline, Recipe
from cwtloc.runtime import Arrays
from cwtloc.survey.places import Places

# What a classifier without probabilities leaves to the other classes. Calibration then scales it to the error rate.
DOUBT = 0.05


class ScikitLearnEstimator(Estimator):
    """For a recipe whose model makes a scikit-learn estimator.

    A classifier learns the places. A regressor learns x and y in metres, and apart from them the floor; for
    rooms and points it learns each one's indicator. Its pickle is not stored, so it has no state.
    """

    def __init__(self, recipe: Recipe) -> None:
        self.template, self.recipe = recipe.model(), replace(recipe, model=nn.Identity)
        if not (is_classifier(self.template) or is_regressor(self.template)):
            raise UserError(f"{type(self.template).__name__} is no classifier or regressor: correct model._target_.")

    def check(self, site: Site) -> None:
        self.recipe.pipeline(site)

    def fit(self, examples: Examples, like: Any = None) -> Fitted:
        np.random.seed(examples.seed)  # scikit-learn's default is NumPy's global generator
        pipeline, places = self.recipe.pipeline(examples.site), examples.site.places
        rssi, rows = with_copies(self.recipe.augment, examples.survey, examples.site.access_points, examples.seed)
        pipeline.extractor.fit(rssi)
        pipeline.limit(rssi, self.recipe.headroom_db)
        features, classes = _features(pipeline, rssi.numpy()), examples.place_of_scan[rows]
        if examples.site.task != "position" or is_classifier(self.template):
            return _FittedPlaces(pipeline, _Chooser(self.template, features, classes, len(places)))
        positions = places.frame.to_metres(examples.survey.coordinates())[rows]
        if not (placed := ~np.isnan(positions).any(axis=1)).all():
            features, classes, positions = features[placed], classes[placed], positions[placed]
        floors = _Chooser(self.template, features, places.floors[classes], places.floors.max() + 1)
        return _FittedPositions(pipeline, floors, _regressor(self.template, features, positions), places)


def _features(pipeline: Pipeline, rssi: np.ndarray) -> np.ndarray:
    return pipeline.extractor.in_batches(pipeline.capped(torch.tensor(rssi))).flatten(1).numpy()


def _fitted(template: Any, features: np.ndarray, targets: np.ndarray) -> Any:
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The number of unique classes")  # a walk has a place for most scans
            return clone(template).fit(features, targets)
    except ValueError as error:
        cause = str(error).strip().splitlines()[0].rstrip(".")
        raise UserError(f"{type(template).__name__} cannot be fitted ({cause}): correct its settings.") from error


def _regressor(template: Any, features: np.ndarray, targets: np.ndarray) -> list[Any]:
    """One fit for all of (scans, outputs) targets, or else one for each."""
    if hasattr(template, "__sklearn_tags__") and template.__sklearn_tags__().target_tags.multi_output:
        return [_fitted(template, features, targets)]
    return [_fitted(template, features, column) for column in targets.T]


def _regress(fits: list[Any], features: np.ndarray) -> np.ndarray:
    return np.column_stack([fit.predict(features) for fit in fits])


class _Chooser:
    """Gives (scans, count) probabilities of classes, from a classifier or a regressor."""

    def __init__(self, template: Any, features: np.ndarray, classes: np.ndarray, count: int) -> None:
        self.count, self.classifies = count, is_classifier(template)
        self.seen, numbers = np.unique(classes, return_inverse=True)
        if len(self.seen) == 1:
            self.fits = []
        elif self.classifies:
            self.fits = [_fitted(template, features, numbers)]
        else:
            self.fits = _regressor(template, features, np.eye(len(self.seen), dtype=np.float32)[numbers])

    def __call__(self, features: np.ndarray) -> np.ndarray:
        probabilities = np.zeros((len(features), self.count), np.float32)
        if not self.fits:
            probabilities[:, self.seen] = 1
        elif not self.classifies:
            probabilities[:, self.seen] = _regress(self.fits, features).clip(min=1e-9)
        elif hasattr(self.fits[0], "predict_proba"):
            probabilities[:, self.seen] = self.fits[0].predict_proba(features)
        else:
            probabilities[:, self.seen] = DOUBT / len(self.seen)
            probabilities[np.arange(len(features)), self.seen[self.fits[0].predict(features).ravel()]] = 1
        return probabilities / probabilities.sum(axis=1, keepdims=True)


@dataclass(eq=False)
class _FittedPlaces(Fitted):
    pipeline: Pipeline
    places: _Chooser

    def score(self, rssi: np.ndarray) -> Arrays:
        return {"probabilities": self.places(_features(self.pipeline, rssi))}


@dataclass(eq=False)
class _FittedPositions(Fitted):
    """Each floor's probability goes to its place nearest to the regressed position, and a shift leads from there."""

    pipeline: Pipeline
    floors: _Chooser
    positions: list[Any]
    places: Places

    def score(self, rssi: np.ndarray) -> Arrays:
        features, places = _features(self.pipeline, rssi), self.places
        positions, floors = _regress(self.positions, features), self.floors(features)
        probabilities, scans = np.zeros((len(rssi), len(places)), np.float32), np.arange(len(rssi))
        for floor in np.unique(places.floors[places.located]):
            own = np.flatnonzero(places.located & (places.floors == floor))
            probabilities[scans, own[KDTree(places.positions_m[own]).query(positions)[1]]] = floors[:, floor]
        return {"probabilities": probabilities, "shift_m": positions - places.positions_m[probabilities.argmax(axis=1)]}
