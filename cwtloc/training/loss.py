"""The loss."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from cwtloc.training.datamodule import FingerprintDataModule


def place_loss(data: FingerprintDataModule, device: torch.device) -> Callable[[Tensor, Tensor], Tensor]:
    """From (batch, places) logits and targets to their cross-entropy.

    That alone cannot tell a near miss from a far one, so for positions the mean position's error is added.
    """
    places, weight = data.site.places, data.decoding.distance_weight
    if data.site.task != "position" or not weight:
        return functional.cross_entropy
    in_spreads = np.nan_to_num(places.positions_m) / (data.spread_m or places.spacing_m)
    tables = [torch.tensor(each, dtype=torch.float32, device=device) for each in (in_spreads, places.located)]
    partly_located = not places.located.all()

    def loss(logits: Tensor, targets: Tensor) -> Tensor:
        logits = logits.to(targets.dtype)
        positions, located = (table.to(targets.dtype) for table in tables)
        if partly_located:
            misses = ((logits + (located - 1) * 1e4).softmax(dim=1) - targets) * (targets @ located > 0.99)[:, None]
        else:
            misses = logits.softmax(dim=1) - targets
        with torch.autocast(
            logits.device.type, enabled=False
        ):  # bfloat16 would round a large site's positions to metres
            distances = ((misses @ positions).square().sum(dim=1) + 1).sqrt()
        return functional.cross_entropy(logits, targets) + weight * distances.mean()

    return loss
