"""From (batch, access_points) dBm, NaN where unheard, to a signal that is zero where unheard."""

from typing import Annotated

import torch
from pydantic import Field, PositiveFloat
from torch import Tensor, nn

from cwtloc.checks import checked

Dbm = Annotated[float, Field(le=-1)]


@checked
class PaperNormalisation(nn.Module):
    """(dBm + 120) / 120, and zero below −110 dBm."""

    def __init__(self, unheard_dbm: Dbm = -120, cutoff_dbm: Dbm = -110) -> None:
        super().__init__()
        self.unheard_dbm, self.cutoff_dbm = unheard_dbm, cutoff_dbm

    def forward(self, rssi: Tensor) -> Tensor:
        return torch.where(rssi >= self.cutoff_dbm, 1 - rssi / self.unheard_dbm, 0.0).clamp(0, 1)


@checked
class PowerNormalisation(nn.Module):
    """((dBm + 105) / 60) ** power, which stresses the strong readings: they say the most."""

    def __init__(self, power: PositiveFloat = 2, floor_dbm: Dbm = -105, span_db: PositiveFloat = 60) -> None:
        super().__init__()
        self.power, self.floor_dbm, self.span_db = power, floor_dbm, span_db

    def forward(self, rssi: Tensor) -> Tensor:
        return torch.where(rssi > self.floor_dbm, (rssi - self.floor_dbm) / self.span_db, 0.0) ** self.power
