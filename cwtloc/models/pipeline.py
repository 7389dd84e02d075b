"""Estimators that are torch modules. The same modules train, test and export."""

import copy
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from pydantic import NonNegativeFloat
from torch import Tensor, nn

from cwtloc.checks import checked
from cwtloc.estimators.protocol import Effort, Fitted, Site
from cwtloc.features.extractor import Extractor
from cwtloc.graphs import Graph, Value, Values
from cwtloc.runtime import Arrays


class Scorer(nn.Module):
    """A module from (batch, access_points) dBm, NaN where unheard, to what `Fitted.score` gives."""

    ceiling: Tensor  # (access_points,) dBm: an AP heard above this has moved, and must not drown the others

    def __init__(self, num_access_points: int) -> None:
        super().__init__()
        self.register_buffer("ceiling", torch.zeros(num_access_points))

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


class Pipeline(Scorer):
    """Features and a classifier."""

    def __init__(self, extractor: Extractor, network: nn.Module) -> None:
        super().__init__(extractor.num_access_points)
        self.extractor, self.network = extractor, network

    def forward(self, rssi: Tensor) -> dict[str, Tensor]:
        return {"probabilities": self.network(self.extractor(self.capped(rssi))).softmax(dim=1)}


@checked
@dataclass(frozen=True)
class Recipe:
    """The config groups that make a `Pipeline`.

    Attributes:
        headroom_db: When answering, cap each AP this far above its strongest training reading.
    """

    normalise: nn.Module
    features: Callable[..., nn.Module]
    model: Callable[..., Any]
    augment: Any = None
    headroom_db: NonNegativeFloat | None = None

    def extractor(self, site: Site) -> Extractor:
        return Extractor(self.normalise, self.features, len(site.access_points))

    def pipeline(self, site: Site, num_classes: int | None = None) -> Pipeline:
        extractor = self.extractor(site)
        return Pipeline(extractor, self.model(input_shape=extractor.shape, num_places=num_classes or len(site.places)))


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
