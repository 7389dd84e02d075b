"""From probabilities over places to a place, a position, a confidence and a radius."""

import torch
from torch import Tensor, nn

from cwtloc.errors import require_count

TINY = 1e-12
MEDIAN_STEPS = 4
MEDIAN_PLACES = 96


class Decoder(nn.Module):
    """Decides the floor first, then the label on it, then the position.

    Args:
        positions: (places, 2) metres, NaN for a place without coordinates.
        levels: (places,) the number of each place's floor and building.
        labels: (places,) the number of what `confidence` is about: the point, the room, or else the floor.
        anywhere: Give the geometric median of the floor's probabilities, instead of the likeliest place.
        spacing_m: The usual distance between neighbouring places.
        top_k: Give the probability-weighted mean of this many likeliest places (Soro and Lee).
    """

    positions: Tensor
    located: Tensor
    levels: Tensor
    labels: Tensor
    label_levels: Tensor
    smoothing_m: Tensor
    sharpness: Tensor
    radius_scale: Tensor
    radius_offset_m: Tensor

    def __init__(
        self,
        positions: Tensor,
        levels: Tensor,
        labels: Tensor,
        anywhere: bool,
        spacing_m: float,
        top_k: int | None = None,
    ) -> None:
        super().__init__()
        if top_k is not None:
            require_count("decode.top_k", top_k)
        self.anywhere, self.top_k, self.spacing_m = anywhere, top_k, spacing_m
        self.num_levels, self.num_labels = int(levels.max()) + 1, int(labels.max()) + 1
        located = ~positions.isnan().any(dim=1)
        self.partly_located = bool(located.any() and not located.all())
        self.register_buffer("positions", positions.nan_to_num(), persistent=False)
        self.register_buffer("located", located.float(), persistent=False)
        self.register_buffer("levels", levels, persistent=False)
        self.register_buffer("labels", labels, persistent=False)
        label_levels = levels.new_zeros(self.num_labels).scatter(0, labels, levels)
        self.register_buffer("label_levels", label_levels, persistent=False)
        # Calibration replaces these.
        self.register_buffer("smoothing_m", torch.tensor(spacing_m))
        self.register_buffer("sharpness", torch.tensor(1.0))
        self.register_buffer("radius_scale", torch.tensor(1.5))
        self.register_buffer("radius_offset_m", torch.tensor(spacing_m))

    def forward(self, probabilities: Tensor) -> dict[str, Tensor]:
        """Decode (batch, places) probabilities. docs/model-file.md describes each output."""
        by_level = _sum_by(probabilities, self.levels, self.num_levels)
        by_label = _sum_by(probabilities, self.labels, self.num_labels)
        if self.anywhere:
            level = by_level.argmax(dim=1, keepdim=True)
            label = (by_label * (self.label_levels == level)).argmax(dim=1, keepdim=True)
            place = (probabilities * (self.labels == label)).argmax(dim=1)
        else:
            place = probabilities.argmax(dim=1)
            level, label = self.levels[place][:, None], self.labels[place][:, None]
        calibrated = (self.sharpness * (by_label + TINY).log()).softmax(dim=1)
        position, spread = self._position(self._position_weights(probabilities, by_label, level), place)
        return {
            "probabilities": probabilities,
            "label_probabilities": calibrated,
            "level_probabilities": by_level,
            "place": place,
            "position": position,
            "confidence": calibrated.gather(1, label)[:, 0],
            "radius_m": self.radius_scale * (spread + self.radius_offset_m),
        }

    def _position_weights(self, probabilities: Tensor, by_label: Tensor, level: Tensor) -> Tensor:
        weights = probabilities + TINY
        if self.partly_located:
            # A room's scans without coordinates pass their share to its places that have them.
            weights = weights * self.located
            located_share = _sum_by(weights, self.labels, self.num_labels)
            weights = weights * ((by_label + TINY) / (located_share + TINY))[:, self.labels]
        return weights * (self.levels == level)

    def _position(self, weights: Tensor, place: Tensor) -> tuple[Tensor, Tensor]:
        """(batch, 2) the position, and (batch,) the expected distance from it, in metres."""
        weights, likeliest = weights.topk(min(MEDIAN_PLACES, len(self.positions)))
        weights = weights / (weights.sum(dim=1, keepdim=True) + TINY)
        candidates = self.positions[likeliest]
        if self.top_k is not None:
            position = _weighted_mean(candidates[:, : self.top_k], weights[:, : self.top_k])
        elif self.anywhere:
            # Weiszfeld's steps. Smoothing makes it a mean among close places, which reaches
            # between them, and leaves it a median among far ones, which ignores outliers.
            position = _weighted_mean(candidates, weights)
            for _ in range(MEDIAN_STEPS):
                squared = (candidates - position).square().sum(dim=2)
                position = _weighted_mean(candidates, weights / (squared + self.smoothing_m.square()).sqrt())
        else:
            position = self.positions[place][:, None]
        spread = (weights * (candidates - position).square().sum(dim=2).sqrt()).sum(dim=1)
        return position[:, 0], spread


def _sum_by(values: Tensor, groups: Tensor, count: int) -> Tensor:
    return values.new_zeros(values.shape[0], count).scatter_add(1, groups.expand_as(values), values)


def _weighted_mean(points: Tensor, weights: Tensor) -> Tensor:
    """(batch, n, 2) and (batch, n) to (batch, 1, 2)."""
    return (weights / (weights.sum(dim=1, keepdim=True) + TINY))[:, None] @ points
