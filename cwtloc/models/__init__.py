"""The networks, as plain torch modules.

A network is built with `input_shape` (one scan's features) and `num_places`, and maps a batch of
features to (batch, places) logits.
"""

from cwtloc.models.base import Network
from cwtloc.models.networks import ANN, CNN, MLP, ResNet18

__all__ = ["ANN", "CNN", "MLP", "Network", "ResNet18"]
