"""scikit-learn's baselines, kept as tensors so that their checkpoints need no pickle."""

import itertools
import warnings
from collections.abc import Callable, Iterator
from typing import Annotated, Literal

import numpy as np
import torch
from pydantic import Field, PositiveFloat, PositiveInt
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.neighbors import NearestNeighbors
from torch import Tensor, nn

from cwtloc.checks import Some, checked

TINY = 1e-12
Metric = Literal["euclidean", "sorensen"]
_SKLEARN_METRICS = {"euclidean": "euclidean", "sorensen": "braycurtis"}


class Classical(nn.Module):
    """A model that is fitted in one call instead of by gradient steps."""

    def __init__(self, num_places: int) -> None:
        super().__init__()
        self.num_places = num_places

    def fit(self, features: Tensor, places: Tensor, validation: Tensor, error_of: Callable[[Tensor], float]) -> None:
        """Learn from (scans, ...) features and their (scans,) places.

        `error_of` scores (validation scans, places) probabilities; lower is better.
        """
        raise NotImplementedError

    def _shares(self, votes: Tensor) -> Tensor:
        """(batch, voters) places to (batch, places) shares of the vote."""
        shares = torch.zeros(len(votes), self.num_places, device=votes.device)
        return shares.scatter_add(1, votes, torch.full_like(votes, 1 / votes.shape[1], dtype=shares.dtype))


@checked
class NearestNeighbours(Classical):
    """kNN, with k, the power that features are raised to and any of several metrics chosen on validation scans."""

    references: Tensor
    places: Tensor
    k: Tensor
    power: Tensor
    metric: Tensor

    def __init__(
        self,
        input_shape: tuple[int, ...],
        num_places: int,
        metric: Metric | Annotated[list[Metric], Field(min_length=1)] = "euclidean",
        neighbours: Some[PositiveInt] = (1, 3, 5, 9, 13, 21, 41),
        powers: Some[PositiveFloat] = (1, 2, 4),
    ) -> None:
        super().__init__(num_places)
        self.metrics = [metric] if isinstance(metric, str) else metric
        self.neighbours, self.powers = list(neighbours), list(powers)
        self.register_buffer("references", torch.zeros(0))
        self.register_buffer("places", torch.zeros(0, dtype=torch.long))
        self.register_buffer("k", torch.tensor(self.neighbours[0]))
        self.register_buffer("power", torch.tensor(float(self.powers[0])))
        self.register_buffer("metric", torch.tensor(0), persistent=len(self.metrics) > 1)

    def fit(self, features: Tensor, places: Tensor, validation: Tensor, error_of: Callable[[Tensor], float]) -> None:
        self.references, self.places = features.flatten(1), places
        if not len(validation):
            return
        trials = []
        for metric, power in itertools.product(range(len(self.metrics)), self.powers):
            votes = self._nearest_places(validation, max(self.neighbours), power, metric)
            for k in self.neighbours:
                trials.append((error_of(self._tally(votes[:, :k])), k, power, metric))
        for chosen, value in zip((self.k, self.power, self.metric), min(trials)[1:], strict=True):
            chosen.fill_(value)

    def forward(self, features: Tensor) -> Tensor:
        votes = self._nearest_places(features, int(self.k), float(self.power), int(self.metric))
        return (self._tally(votes) + TINY).log()

    def _tally(self, votes: Tensor) -> Tensor:
        # The nearest neighbour breaks ties.
        return torch.lerp(self._shares(votes), self._shares(votes[:, :1]), 1e-3)

    def _nearest_places(self, features: Tensor, k: int, power: float, metric: int) -> Tensor:
        def raised(values: Tensor) -> np.ndarray:
            return (values.sign() * values.abs() ** power).cpu().numpy()

        references, scans, k = raised(self.references), raised(features.flatten(1)), min(k, len(self.references))
        if self.metrics[metric] == "sorensen" and min(references.min(), scans.min()) >= 0:
            rows = np.array([distances.argsort(kind="stable")[:k] for distances in _sorensen(scans, references)])
        else:
            search = NearestNeighbors(algorithm="brute", metric=_SKLEARN_METRICS[self.metrics[metric]])
            rows = search.fit(references).kneighbors(scans, k, return_distance=False)
        return self.places[torch.as_tensor(rows, device=self.places.device)]


def _sorensen(scans: np.ndarray, references: np.ndarray) -> Iterator[np.ndarray]:
    """Each scan's distances, as SciPy's `braycurtis` for values of no sign, reading only those above zero."""
    by_feature, sums = np.ascontiguousarray(references.T), references.sum(axis=1) + TINY
    for scan in scans:
        yield 1 - 2 * np.minimum(by_feature[scan > 0], scan[scan > 0, None]).sum(axis=0) / (sums + scan.sum())


@checked
class ExtraTrees(Classical):
    """Fully grown extra trees, one vote each."""

    nodes: Tensor  # (nodes, 4): feature, left child, right child, place; a leaf is its own child
    thresholds: Tensor
    roots: Tensor

    def __init__(self, input_shape: tuple[int, ...], num_places: int, trees: PositiveInt = 200) -> None:
        super().__init__(num_places)
        self.trees = trees
        self.register_buffer("nodes", torch.zeros(0, 4, dtype=torch.int32))
        self.register_buffer("thresholds", torch.zeros(0))
        self.register_buffer("roots", torch.zeros(0, dtype=torch.long))

    def fit(self, features: Tensor, places: Tensor, validation: Tensor, error_of: Callable[[Tensor], float]) -> None:
        values, labels = features.flatten(1).cpu().numpy(), places.cpu().numpy()
        nodes, thresholds, roots = [], [], [0]
        # One tree at a time: scikit-learn keeps nodes × places numbers, 100 MB a tree on a large site.
        for seed in torch.randint(2**31 - 1, (self.trees,)).tolist():
            with warnings.catch_warnings(action="ignore", category=UserWarning):  # of a class for every scan
                forest = ExtraTreesClassifier(n_estimators=1, random_state=seed).fit(values, labels)
            tree = forest.estimators_[0].tree_
            children = np.stack([tree.children_left, tree.children_right])
            children = np.where(children < 0, np.arange(tree.node_count), children) + roots[-1]
            winners = forest.classes_[tree.value[:, 0].argmax(axis=1)]
            nodes.append(np.stack([tree.feature.clip(min=0), *children, winners], axis=1))
            thresholds.append(tree.threshold.copy())  # a view would keep the whole tree alive
            roots.append(roots[-1] + tree.node_count)
        self.nodes = torch.tensor(np.concatenate(nodes)).to(self.nodes)
        self.thresholds = torch.tensor(np.concatenate(thresholds)).to(self.thresholds)
        self.roots = torch.tensor(roots[:-1]).to(self.roots)

    def forward(self, features: Tensor) -> Tensor:
        values, at = features.flatten(1), self.roots.expand(len(features), -1)
        while True:
            feature, left, right, place = self.nodes[at].long().unbind(dim=-1)
            if torch.equal(left, right):
                return (self._shares(place) + TINY).log()
            at = torch.where(values.gather(1, feature) <= self.thresholds[at], left, right)
