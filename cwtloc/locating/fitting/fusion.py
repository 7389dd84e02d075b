"""One set of scores from several estimators'.

Besides `probabilities`, an estimator may give these, each (scans,) but for the first:

- `shift_m`: (scans, 2) to add to the position, which may then lie beyond the surveyed places.
- `radius_m`: the distance from its position that holds the truth nine times in ten.
- `elsewhere`: the chance that the scan was taken somewhere never surveyed.
- `least`: what its probabilities count as at the least in a geometric mean, where one zero would veto a place.
- `handover`: the share of the others' weight that it takes over for this scan.
- `distance`: how unlike the survey the scan is, from 0 to 1.
"""

from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import product
from operator import add

import numpy as np
from pydantic import BaseModel

from cwtloc.graphs import Graph, Values, evaluate
from cwtloc.runtime import Arrays

TINY = 1e-12
_PASSED_ON = ("radius_m", "elsewhere", "distance")


class Fusion(BaseModel, frozen=True):
    """A geometric mean wants a place to suit all; an arithmetic one averages their errors."""

    weights: dict[str, float]
    arithmetic: bool = False

    @classmethod
    def of(cls, shares: Mapping[str, float | None], mean: str) -> "Fusion":
        """Estimators without a share of their own divide what the others leave."""
        takers = [name for name, share in shares.items() if share is None]
        left = max(0.0, 1 - sum(share or 0 for share in shares.values())) / max(1, len(takers))
        weights = {name: left if share is None else share for name, share in shares.items()}
        total = sum(weights.values())
        even = 1 / len(weights)
        return cls(
            weights={name: each / total if total else even for name, each in weights.items()},
            arithmetic=mean == "arithmetic",
        )

    def __call__(self, scores: Mapping[str, Arrays]) -> Arrays:
        if len(scores) == 1:
            return next(iter(scores.values()))
        return evaluate(_fuse, {**_numbered(list(scores.values())), **self._tables(scores)}, **self._settings)

    def add_to(self, graph: Graph, scores: Mapping[str, Values]) -> Values:
        if len(scores) == 1:
            return next(iter(scores.values()))
        return _fuse({**_numbered(list(scores.values())), **graph.constants(self._tables(scores))}, **self._settings)

    @property
    def _settings(self) -> dict[str, int]:
        return {"count": len(self.weights), "arithmetic": self.arithmetic}

    def _tables(self, names: Mapping[str, object]) -> Arrays:
        return _numbered([{"weight": np.full((1, 1), self.weights[name], np.float32)} for name in names])


def _numbered(scores: Sequence[Mapping]) -> dict:
    return {f"{name}_{number}": values for number, own in enumerate(scores) for name, values in own.items()}


def _fuse(values: Values, count: int, arithmetic: int) -> Values:
    weights = [values[f"weight_{number}"] for number in range(count)]
    for number in range(count):
        if (handover := values.get(f"handover_{number}")) is not None:
            weights = [weight * (1.0 - handover.new_axis(1)) for weight in weights]
            weights[number] = weights[number] + handover.new_axis(1)
    terms = []
    for number, weight in enumerate(weights):
        probabilities, least = values[f"probabilities_{number}"], values.get(f"least_{number}")
        if not arithmetic:
            probabilities = (probabilities + (TINY if least is None else least.new_axis(1))).log()
        terms.append(weight * probabilities)
    fused = {"probabilities": reduce(add, terms) if arithmetic else reduce(add, terms).softmax()}
    shifts = [weight * values[key] for number, weight in enumerate(weights) if (key := f"shift_m_{number}") in values]
    if shifts:
        fused["shift_m"] = reduce(add, shifts)
    for name, number in product(_PASSED_ON, range(count)):  # from the last that gives it
        if f"{name}_{number}" in values:
            fused[name] = values[f"{name}_{number}"]
    return fused
