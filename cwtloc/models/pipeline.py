"""Estimators that are torch modules. The same modules train, test and export."""

import copy
import math
import random
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from cwtloc.errors import require_number
from cwtloc.estimators.protocol import Effort, Fitted
from cwtloc.graphs import Graph, Value, Values
from cwtloc.runtime import Arrays

SCANS_PER_BATCH = 256


def seed_everything(seed: int) -> None:
    """Users' own modules may draw from any of these."""
    random.seed(seed)
    np.random.seed(seed)
    torch.manual_seed(seed)


class Scorer(nn.Module):
    """A module from (batch, access_points) dBm, NaN where unheard, to what `Fitted.score` gives."""

    ceiling: Tensor  # (access_points,) dBm: an AP heard above this has moved, and must not drown the others

    def __init__(self, num_access_points: int) -> None:
        super().__init__()
        self.register_buffer("ceiling", torch.zeros(num_access_points))

    @property
    def device(self) -> torch.device:
        return self.ceiling.device

    def limit(self, rssi: Tensor, headroom_db: float | None) -> None:
        """From now on, cap each AP this far above its strongest of (scans, access_points) training readings."""
        if headroom_db is not None:
            self.ceiling.copy_(rssi.nan_to_num(-math.inf).amax(dim=0) + headroom_db)

    def capped(self, rssi: Tensor) -> Tensor:
        return torch.where(rssi > self.ceiling, self.ceiling, rssi)

    def restore(self, state: Arrays) -> None:
        # Remembered scans and trees have sizes that only the stored state knows.
        for name, buffer in list(self.named_buffers()):
            if name in state:
                buffer.resize_(state[name].shape)
        self.load_state_dict({name: torch.tensor(values) for name, values in state.items()})


@dataclass(frozen=True)
class Recipe:
    """The config groups that make a `Pipeline`.

    Attributes:
        headroom_db: When answering, cap each AP this far above its strongest training reading.
    """

    normalise: nn.Module
    features: Callable[..., nn.Module]
    model: Callable[..., nn.Module]
    headroom_db: float | None = None

    def __post_init__(self) -> None:
        if self.headroom_db is not None:
            require_number("headroom_db", self.headroom_db, least=0)


class Pipeline(Scorer):
    """Normalisation, features and a classifier."""

    def __init__(self, recipe: Recipe, num_access_points: int, num_classes: int) -> None:
        super().__init__(num_access_points)
        self.normalise = recipe.normalise
        self.features = recipe.features(num_access_points=num_access_points)
        with torch.no_grad():
            self.feature_shape = tuple(self.features.eval()(torch.zeros(2, num_access_points)).shape[1:])
        self.network = recipe.model(input_shape=self.feature_shape, num_places=num_classes)

    def featurise(self, rssi: Tensor) -> Tensor:
        """(batch, access_points) dBm, NaN where unheard, to (batch, *feature_shape)."""
        return self.features(self.normalise(rssi))

    def fit_features(self, rssi: Tensor) -> None:
        if fit := getattr(self.features, "fit", None):
            fit(self.normalise(rssi))

    @torch.no_grad()
    def features_of(self, rssi: Tensor) -> Tensor:
        """All the scans' features at once, for when they are known to fit in memory."""
        features = rssi.new_empty(len(rssi), *self.feature_shape)
        for part, out in zip(rssi.split(SCANS_PER_BATCH), features.split(SCANS_PER_BATCH), strict=True):
            if len(part):
                out.copy_(self.featurise(part))
        return features

    def forward(self, rssi: Tensor) -> dict[str, Tensor]:
        return {"probabilities": self.network(self.featurise(self.capped(rssi))).softmax(dim=1)}


class FittedModule(Fitted):
    """It scores on the CPU. A GPU's convolutions round coarsely, and would disagree with the export and a rescore."""

    def __init__(self, module: Scorer, effort: Effort = Fitted.effort) -> None:
        self.module, self.effort = module.cpu().eval(), effort

    @torch.no_grad()
    def score(self, rssi: np.ndarray) -> Arrays:
        outputs = self.module(torch.tensor(rssi))
        return {name: values.numpy() for name, values in outputs.items()}

    def state(self) -> Arrays:
        return {name: values.numpy() for name, values in self.module.state_dict().items()}

    def add_to(self, graph: Graph, rssi: Value) -> Values:
        from cwtloc.models.tracing import trace

        example = torch.full((3, len(self.module.ceiling)), -60.0)
        return graph.call(trace(copy.deepcopy(self.module), {"rssi": example}), {"rssi": rssi})
