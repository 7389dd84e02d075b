"""Plain torch modules: networks, classical baselines and the neighbour vote.

A network is built with `input_shape` (one scan's features) and `num_places`, and maps a batch of
features to (batch, places) logits.
"""

from cwtloc.models.classical import ExtraTrees, NearestNeighbours
from cwtloc.models.networks import ANN, CNN, MLP, ResNet18
from cwtloc.models.vote import NeighbourVote

__all__ = ["ANN", "CNN", "MLP", "ExtraTrees", "NearestNeighbours", "NeighbourVote", "ResNet18"]
