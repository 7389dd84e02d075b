"""Augmentations, of two kinds.

One with `copies(survey, rng)` appends altered copies to the training set once. A torch module
alters every batch and its targets afresh.
"""

from cwtloc.augment.batches import PhoneVariation
from cwtloc.augment.copies import DeviceOffset, GaussianNoise, LocalAverage, MissedReadings, NoCopies

__all__ = ["DeviceOffset", "GaussianNoise", "LocalAverage", "MissedReadings", "NoCopies", "PhoneVariation"]
