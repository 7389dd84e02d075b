"""The augmentation that alters every batch afresh."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from cwtloc.errors import require_number

STRAY_RANGE_DBM = (-95.0, -50.0)
STRAY_SLOTS = 2


class PhoneVariation(nn.Module):
    """What another phone, on another day and a step away, might have heard.

    Args:
        noise_db: Spread of the noise on each reading.
        offset_db: Spread of one offset per scan, for the phone's antenna.
        max_dropped: Each scan loses a share of its readings, up to this.
        max_mixed: Each scan takes a share of its APs, up to this, from a nearby scan.
        strays: Mean number of readings from random APs, as if moved or switched on since.
    """

    def __init__(
        self,
        noise_db: float = 3.0,
        offset_db: float = 5.0,
        max_dropped: float = 0.5,
        max_mixed: float = 0.5,
        strays: float = 1.0,
    ) -> None:
        super().__init__()
        require_number("augment.noise_db", noise_db, least=0)
        require_number("augment.offset_db", offset_db, least=0)
        require_number("augment.max_dropped", max_dropped, least=0, most=1)
        require_number("augment.max_mixed", max_mixed, least=0, most=1)
        require_number("augment.strays", strays, least=0, most=STRAY_SLOTS)
        self.noise_db, self.offset_db = noise_db, offset_db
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
        rssi = torch.where(torch.rand_like(rssi) < mixed, nearby_rssi, rssi)
        rssi = rssi + self.noise_db * torch.randn_like(rssi) + self.offset_db * torch.randn_like(mixed)
        rssi = rssi.masked_fill(torch.rand_like(rssi) < self.max_dropped * torch.rand_like(mixed), torch.nan)
        return self._add_strays(rssi), torch.lerp(targets, nearby_targets, mixed)

    def _add_strays(self, rssi: Tensor) -> Tensor:
        columns = torch.randint(rssi.shape[1], (len(rssi), STRAY_SLOTS), device=rssi.device)
        present = rssi.gather(1, columns)
        stray = torch.empty_like(present).uniform_(*STRAY_RANGE_DBM)
        chosen = torch.rand_like(present) < self.strays / STRAY_SLOTS
        return rssi.scatter(1, columns, torch.where(chosen & present.isnan(), stray, present))
