"""Methods that are fitted without gradient steps: kNN, the neighbour vote, trees and scikit-learn's estimators."""

from cwtloc.baselines.classifiers import ExtraTrees, NearestNeighbours
from cwtloc.baselines.vote import NeighbourVote

__all__ = ["ExtraTrees", "NearestNeighbours", "NeighbourVote"]
