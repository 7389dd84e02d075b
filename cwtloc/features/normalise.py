"""From (batch, access_points) dBm, NaN where unheard, to a signal that is zero where unheard."""

import torch
from torch import Tensor, nn

from cwtloc.errors import require_number


class PaperNormalisation(nn.Module):
    """(dBm + 120) / 120, and zero below −110 dBm."""

    def __init__(self, unheard_dbm: float = -120, cutoff_dbm: float = -110) -> None:
        super().__init__()
        require_number("normalise.unheard_dbm", unheard_dbm, most=-1)
        require_number("normalise.cutoff_dbm", cutoff_dbm, least=unheard_dbm, most=0)
        self.unheard_dbm, self.cutoff_dbm = unheard_dbm, cutoff_dbm

    def forward(self, rssi: Tensor) -> Tensor:
        return torch.where(rssi >= self.cutoff_dbm, 1 - rssi / self.unheard_dbm, 0.0).clamp(max=1)


class PowerNormalisation(nn.Module):
    """((dBm + 105) / 60) ** power, which stresses the strong readings: they say the most."""

    def __init__(self, power: float = 2, floor_dbm: float = -105, span_db: float = 60) -> None:
        super().__init__()
        require_number("normalise.power", power, above=0)
        require_number("normalise.floor_dbm", floor_dbm, most=-1)
        require_number("normalise.span_db", span_db, above=0)
        self.power, self.floor_dbm, self.span_db = power, floor_dbm, span_db

    def forward(self, rssi: Tensor) -> Tensor:
        return torch.where(rssi > self.floor_dbm, (rssi - self.floor_dbm) / self.span_db, 0.0) ** self.power
