"""From readings to a network's input."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

SCANS_PER_BATCH = 256  # bounds the memory of a large site's CWT


class Extractor(nn.Module):
    """A normalisation and then a feature. `shape` is that of one scan's features."""

    def __init__(self, normalise: nn.Module, make_features: Callable[..., nn.Module], num_access_points: int) -> None:
        super().__init__()
        self.normalise, self.features = normalise, make_features(num_access_points=num_access_points)
        self.num_access_points = num_access_points
        with torch.no_grad():
            self.shape = tuple(self.features.eval()(torch.zeros(2, num_access_points)).shape[1:])

    def fit(self, rssi: Tensor) -> None:
        """Let the feature learn its scaling or its PCA from the training scans, if it has a `fit`."""
        if fit := getattr(self.features, "fit", None):
            fit(self.normalise(rssi))

    def forward(self, rssi: Tensor) -> Tensor:
        """(batch, access_points) dBm, NaN where unheard, to (batch, *shape)."""
        return self.features(self.normalise(rssi))

    @torch.no_grad()
    def in_batches(self, rssi: Tensor) -> Tensor:
        """The same, for any number of scans whose features fit in memory."""
        features = rssi.new_empty(len(rssi), *self.shape)
        for start in range(0, len(rssi), SCANS_PER_BATCH):
            features[start : start + SCANS_PER_BATCH] = self(rssi[start : start + SCANS_PER_BATCH])
        return features
