"""Disturbing each scan's evidence afresh. With so few real sites, the network would else learn to recognise them."""

import torch
from torch import Tensor

from cwtloc.estimators.matcher.radios import SPAN_DB
from cwtloc.pretraining.evidence import Cells, Radios, SiteFacts

FACT_NOISE = 0.4  # on facts that are logarithms, such as of the number of cells
ZOOM, GAIN_DB, NOISE_DB = 0.2, 3.0, 1.0
MOST_DROPPED = 0.3


def disturbed(batch: dict[str, Tensor]) -> dict[str, Tensor]:
    """A copy of the batch, as if from a site of another size, density and loudness."""
    batch = {name: values.to(torch.float32, copy=True) for name, values in batch.items()}
    radios, cells = Radios.of(batch["radios"]), Cells.of(batch["cells"], batch["geometry"])
    site, (rate, mean, _) = SiteFacts.of(batch["site"]), batch["statistics"].unbind(-1)

    def noise(spread: float, *shape: int) -> Tensor:
        return spread * torch.randn(len(rate), *shape, device=rate.device)

    more_heard = noise(FACT_NOISE, 1)
    for log_count in (site.log_heard, site.log_usual_heard, cells.log_heard):
        log_count.add_(more_heard)
    site.log_sizes.add_(noise(FACT_NOISE, 2))
    cells.density.add_(noise(FACT_NOISE / 2, 1, 5))
    radios.reach.mul_(noise(FACT_NOISE, 1).exp())

    log_zoom = noise(ZOOM, 1)
    site.log_spacing_m.add_((log_zoom + noise(FACT_NOISE / 2, 1)) * cells.located[:, :1])
    for metres in (site.ridge_m, batch["truth"][:, :2], batch["usual_error_m"][:, None]):
        metres.mul_(log_zoom.exp())
    cells.positions_m.mul_(log_zoom.exp()[..., None])

    gain, strength = noise(GAIN_DB / SPAN_DB, 1), radios.strength
    strength.copy_((strength + gain + noise(NOISE_DB / SPAN_DB, strength.shape[1])).clamp(min=0.02) * (strength > 0))
    radios.peak.add_(gain)
    mean.add_(gain[..., None, None] * (rate > 1e-3))
    radios.counts.mul_(torch.rand_like(strength) > MOST_DROPPED * torch.rand_like(gain))
    return batch
