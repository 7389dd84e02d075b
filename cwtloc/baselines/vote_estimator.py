"""The neighbour vote as an estimator."""

import copy
import itertools
from collections.abc import Callable
from typing import Self

import torch
from torch import Tensor

from cwtloc.baselines.vote import NeighbourVote
from cwtloc.estimators.protocol import Estimator, Examples, Site
from cwtloc.models.pipeline import FittedModule, Scorer
from cwtloc.runtime import Arrays

LEAST_VOTE = 1e-4  # what a place gets with no neighbour in it
PARTIAL_HANDOVER = 1 / 3  # of the others' weight goes to the vote, as a network takes silence for distance


class _Voting(Scorer):
    def __init__(self, vote: NeighbourVote) -> None:
        super().__init__(vote.num_access_points)
        self.vote = vote

    def forward(self, rssi: Tensor) -> dict[str, Tensor]:
        nearest = self.vote.nearest(self.capped(rssi))
        return {
            "probabilities": self.vote.tally(nearest),
            "least": torch.full_like(nearest.overall_distance, LEAST_VOTE),
            "handover": PARTIAL_HANDOVER * nearest.partial[:, 0].float(),
            "distance": nearest.overall_distance,
        }


class FittedVote(FittedModule):
    module: _Voting

    def variants(self) -> list[Self]:
        variants = []
        for power, temperature in itertools.product(self.module.vote.powers, self.module.vote.temperatures):
            module = copy.deepcopy(self.module)
            module.vote.power.fill_(power)
            module.vote.temperature.fill_(temperature)
            variants.append(type(self)(module))
        return variants


class VoteEstimator(Estimator):
    exports = True

    def __init__(self, make_vote: Callable[..., NeighbourVote], headroom_db: float | None = None) -> None:
        self.make_vote, self.headroom_db = make_vote, headroom_db
        self.shares = make_vote(num_access_points=1, num_places=1).weights

    def _build(self, site: Site) -> _Voting:
        return _Voting(self.make_vote(num_access_points=len(site.access_points), num_places=len(site.places)))

    def fit(self, examples: Examples, like: FittedVote | None = None) -> FittedVote:
        torch.manual_seed(examples.seed)
        module, rssi = self._build(examples.site), torch.from_numpy(examples.rssi())
        if like is not None:
            module.vote.power.copy_(like.module.vote.power)
            module.vote.temperature.copy_(like.module.vote.temperature)
        module.vote.remember(rssi, torch.tensor(examples.place_of_scan))
        module.limit(rssi, self.headroom_db)
        return FittedVote(module)

    def restore(self, site: Site, state: Arrays) -> FittedVote:
        module = self._build(site)
        module.restore(state)
        return FittedVote(module)
