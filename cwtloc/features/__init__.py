"""Normalisation and features, as torch modules that also go into the exported model.

A feature is built with `num_access_points` and maps a (batch, access_points) normalised signal to
(batch, channels, height, width) or (batch, values). If it has `fit(signal)`, that is called once
with the training scans.
"""

from cwtloc.features.baselines import PaddedFFT, PaddedImage, PaddedScalogram, RawSignal
from cwtloc.features.channels import SignalViews, WaveletChannels
from cwtloc.features.normalise import PaperNormalisation, PowerNormalisation
from cwtloc.features.psd import PSD
from cwtloc.features.scalogram import Scalogram

__all__ = [
    "PSD",
    "PaddedFFT",
    "PaddedImage",
    "PaddedScalogram",
    "PaperNormalisation",
    "PowerNormalisation",
    "RawSignal",
    "Scalogram",
    "SignalViews",
    "WaveletChannels",
]
