"""The paper's two data sets."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from cwtloc.features import PSD, Scalogram
from cwtloc.survey.survey import Survey
from cwtloc.training.datamodule import FingerprintDataModule
from cwtloc.wavelets import Wavelet, morse


class ScalogramDataModule(FingerprintDataModule):
    """CWT images, for the CNN. `features` has settings of `Scalogram`, and the rest are `FingerprintDataModule`'s."""

    def __init__(
        self, survey: Survey, wavelet: Wavelet | None = None, features: Mapping[str, Any] | None = None, **settings: Any
    ) -> None:
        super().__init__(survey, partial(Scalogram, wavelet=wavelet or morse(), **features or {}), **settings)


class PSDDataModule(FingerprintDataModule):
    """CWT-PSD vectors, for the ANN. `features` has settings of `PSD`, and the rest are `FingerprintDataModule`'s."""

    def __init__(
        self, survey: Survey, wavelet: Wavelet | None = None, features: Mapping[str, Any] | None = None, **settings: Any
    ) -> None:
        super().__init__(survey, partial(PSD, wavelet=wavelet or morse(), **features or {}), **settings)
