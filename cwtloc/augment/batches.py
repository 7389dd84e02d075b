"""The augmentation that alters every batch afresh."""

from collections.abc import Callable
from typing import Annotated

import torch
from pydantic import Field, NonNegativeFloat
from torch import Tensor, nn

from cwtloc.checks import Share, checked

STRAY_RANGE_DBM = (-95.0, -30.0)
STRAY_SLOTS = 2
TYPICAL_DBM = -75.0  # what a change of slope pivots on
SENSITIVE_DBM = -100.0


@checked
class PhoneVariation(nn.Module):
    """What another phone, on another day and a step away, might have heard.

    Args:
        noise_db: Spread of the noise on each reading.
        offset_db: Spread of one offset per scan, for the phone's antenna.
        slope: Spread of a factor on the differences between readings, which chipsets report unalike.
        deafness_db: Half the scans miss everything below a level up to this far above −100 dBm.
        max_dropped: Each scan loses a share of its readings, up to this.
        max_mixed: Each scan takes a share of its APs, up to this, from a nearby scan.
        strays: Mean number of readings from random APs, as if moved or switched on since.
    """

    def __init__(
        self,
        noise_db: NonNegativeFloat = 3.0,
        offset_db: NonNegativeFloat = 5.0,
        slope: Annotated[float, Field(ge=0, le=0.5)] = 0.1,
        deafness_db: NonNegativeFloat = 20.0,
        max_dropped: Share = 0.25,
        max_mixed: Share = 0.7,
        strays: Annotated[float, Field(ge=0, le=STRAY_SLOTS)] = 1.0,
    ) -> None:
        super().__init__()
        self.noise_db, self.offset_db, self.slope, self.deafness_db = noise_db, offset_db, slope, deafness_db
        self.max_dropped, self.max_mixed, self.strays = max_dropped, max_mixed, strays

    def forward(
        self, rssi: Tensor, targets: Tensor, draw_nearby: Callable[[], tuple[Tensor, Tensor]]
    ) -> tuple[Tensor, Tensor]:
        """Alter a batch.

        Args:
            rssi: (batch, access_points) dBm, NaN where unheard.
            targets: (batch, places) probabilities.
            draw_nearby: Gives, for each scan, another from a neighbouring place, with its targets.
        """
        nearby_rssi, nearby_targets = draw_nearby()
        mixed = self.max_mixed * torch.rand_like(rssi[:, :1])
        # An AP that both scans heard lies between them; one that only one heard follows either.
        between = torch.lerp(rssi, nearby_rssi, mixed)
        rssi = torch.where(between.isnan(), torch.where(torch.rand_like(rssi) < mixed, nearby_rssi, rssi), between)
        return self._add_strays(self._hear_again(rssi)), torch.lerp(targets, nearby_targets, mixed)

    def _hear_again(self, rssi: Tensor) -> Tensor:
        offset, slope = torch.randn(2, len(rssi), 1, device=rssi.device)
        deafness, dropped = torch.rand(2, len(rssi), 1, device=rssi.device)
        rssi = torch.randn_like(rssi).mul_(self.noise_db).add_(rssi).add_(self.offset_db * offset)
        rssi = rssi.addcmul_(rssi - TYPICAL_DBM, self.slope * slope)
        too_weak = rssi < SENSITIVE_DBM + self.deafness_db * (2 * deafness - 1)
        return rssi.masked_fill_(too_weak | (torch.rand_like(rssi) < self.max_dropped * dropped), torch.nan)

    def _add_strays(self, rssi: Tensor) -> Tensor:
        columns = torch.randint(rssi.shape[1], (len(rssi), STRAY_SLOTS), device=rssi.device)
        present = rssi.gather(1, columns)
        weakest, strongest = STRAY_RANGE_DBM
        stray = weakest + (strongest - weakest) * torch.rand_like(present).square()  # mostly weak
        chosen = torch.rand_like(present) < self.strays / STRAY_SLOTS
        return rssi.scatter(1, columns, torch.where(chosen & present.isnan(), stray, present))
