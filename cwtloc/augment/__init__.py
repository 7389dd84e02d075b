"""Augmentations, which the DataModule applies on the training device.

Those in `copies` append an altered copy of each training scan, once. A torch module, such as `PhoneVariation`,
alters every batch and its targets afresh.
"""

from cwtloc.augment.batches import PhoneVariation
from cwtloc.augment.copies import DeviceOffset, GaussianNoise, LocalAverage, MissedReadings

__all__ = ["DeviceOffset", "GaussianNoise", "LocalAverage", "MissedReadings", "PhoneVariation"]
