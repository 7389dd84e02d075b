"""The matcher's network: how well a scan fits each of a site's candidate cells.

`evidence.py` names its inputs. It is trained once, on other sites.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from cwtloc.pretraining.evidence import Cells, Radios, SiteFacts
from cwtloc.pretraining.radio_sum import SumOverRadios, sum_over_radios

CELL_FACTS, RADIO_FACTS, SITE_FACTS = 24, 8, 8
REACHES = (0.6, 2.5)  # over which candidates hear from each other, in spacings between places
NOTE = 16  # numbers in what one candidate tells another
ABSENT = -1e4
USUAL_ELSEWHERE = -2.5  # log odds, before any training


class Match(NamedTuple):
    """For each scan.

    Attributes:
        logits: (scans, candidates).
        position: (scans, 2) metres: the mean over the likeliest floor, plus `shift`.
        shift: (scans, 2) metres. It lets an answer lie beyond the surveyed points.
        log_radius: (scans,) of the distance from `position` that holds the truth nine times in ten.
        elsewhere: (scans,) the log odds that the scan was taken at none of the candidates.
    """

    logits: Tensor
    position: Tensor
    shift: Tensor
    log_radius: Tensor
    elsewhere: Tensor


def _dense(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.SiLU(), nn.Linear(hidden, outputs))


class _Round(nn.Module):
    """Each candidate hears from those around it, and from the likeliest."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm, self.tell, self.overall = (
            nn.LayerNorm(width),
            nn.Linear(width, 3 * NOTE),
            nn.Linear(width, 2 * width),
        )
        self.hear, self.update = nn.Linear(width + 3 * NOTE + 6, 2 * width), nn.Linear(2 * width, width)

    def forward(self, state: Tensor, chances: Tensor, pooling: list[Tensor], facts: Tensor) -> Tensor:
        """`state` is (scans, candidates, width), and each of `pooling` (scans, candidates, candidates)."""
        own = self.norm(state)
        notes = [weights @ note for weights, note in zip(pooling, self.tell(own).chunk(3, 2), strict=True)]
        heard = self.hear(torch.cat([own, *notes, facts], 2)) + self.overall(chances.mT @ own)
        return state + self.update(nn.functional.silu(heard))


class MatcherNetwork(nn.Module):
    """Weighs each radio, sums each candidate's evidence over radios, then lets candidates compare notes.

    Args:
        scales: Which poolings of the radio map it reads: 0 is a cell alone, 1 and 2 are ever wider.
        wavelet: Also read the differences between successive scales, a wavelet transform over space.
    """

    def __init__(
        self,
        channels: int = 32,
        width: int = 64,
        rounds: int = 2,
        scales: Sequence[int] = (0, 1, 2),
        wavelet: bool = False,
    ) -> None:
        super().__init__()
        self.scales, self.wavelet = list(scales), wavelet
        features = 6 * len(scales) + 3 * (len(scales) - 1) * wavelet
        facts = CELL_FACTS + 2 * len(scales) + SITE_FACTS
        self.pair = nn.Linear(features, channels, bias=False)
        self.trust = _dense(RADIO_FACTS + 2 * features + SITE_FACTS, 48, channels + 1)
        self.cell = _dense(3 * channels + facts, width, width)
        self.rounds = nn.ModuleList(_Round(width) for _ in range(rounds))
        self.score, self.push = nn.Linear(width, 1), nn.Linear(width, 1)
        self.follow_ridge = nn.Linear(width, 1)
        self.radius, self.elsewhere = _dense(width + facts + 5, 64, 1), _dense(2 * width + facts + 1, 64, 1)
        for head in (self.score, self.push, self.follow_ridge):
            nn.init.zeros_(head.weight)
            nn.init.zeros_(head.bias)

    def _pair_features(self, statistics: Tensor, strength: Tensor, prior: Tensor) -> tuple[Tensor, Tensor]:
        """(features, scans, candidates, radios), and (scans, candidates, 2 × scales) the phone's likely gain."""
        rate, mean, spread = statistics.permute(4, 2, 0, 1, 3)[:, self.scales].contiguous()
        strength = strength[:, None]
        heard = (strength > 0).float()
        both, seen, residual = (rate + 1e-12).sqrt() * heard, (rate > 1e-3) * heard, strength - mean
        gain = (residual * both).sum(3, keepdim=True) / (both.sum(3, keepdim=True) + 2)
        shared = (gain * prior[..., None]).sum(2, keepdim=True)
        misfit, usual = (residual - gain).abs() * seen, rate * mean
        features = [2 * rate - 1, 2 * mean - 1, 8 * spread, 6 * (residual - shared) * seen, 6 * misfit]
        features.append(3 * usual * (1 - heard) + (0.5 * misfit / (spread + 0.04)).clamp(max=4))
        if self.wavelet:
            detail, left = usual[:-1] - usual[1:], (strength - shared * heard - usual)[1:]
            features += [10 * detail, 10 * detail.abs(), (60 * detail * left).clamp(-4, 4)]
        return torch.cat(features), 6 * torch.cat([gain, gain - shared])[..., 0].permute(1, 2, 0)

    def forward(self, statistics: Tensor, radios: Tensor, cells: Tensor, geometry: Tensor, site: Tensor) -> Match:
        own, about, heard = Cells.of(cells, geometry), SiteFacts.of(site), Radios.of(radios)
        base = (10 * (own.merit - own.merit[:, :1])).clamp(min=-10) + ABSENT * (1 - own.real)
        prior, site_facts = base.softmax(1), site[:, None, 2:]
        pairs, gains = self._pair_features(statistics, heard.strength, (2 * base).softmax(1))
        facts = torch.cat([*_cell_facts(own, about), gains, site_facts.expand(-1, cells.shape[1], -1)], 2)
        state = self.cell(torch.cat([*self._evidence(pairs, heard, prior, site_facts), facts], 2))
        same_floor = (own.floors[:, :, None] == own.floors[:, None]) * own.real[:, None]
        state = self._compare(state, base, own, about, same_floor)
        logits = self.score(state)[..., 0] + base
        chances = logits.softmax(1)
        floor = own.floors.gather(1, (same_floor @ chances[..., None])[..., 0].argmax(1, keepdim=True))
        position, shift = self._position(state, chances, (own.floors == floor) * own.located, own, about)

        # The doubt must not bend the answer to make itself easier, so no gradient passes through the chances.
        chances = chances.detach()
        summary = (chances[:, None] @ torch.cat([state, facts], 2))[:, 0]
        outlook = [summary, (prior[:, None] @ state)[:, 0], chances.amax(1, keepdim=True)]
        elsewhere = self.elsewhere(torch.cat(outlook, 1)) + USUAL_ELSEWHERE
        away_m = (_length(own.positions_m - position[:, None]).detach() + 0.3) * own.located + 1 - own.located
        log_spread = (chances * away_m).sum(1, keepdim=True).log()
        even = own.real / own.real.sum(1, keepdim=True)
        sizes = [log_spread, *((each * away_m.log()).sum(1, keepdim=True) for each in (prior, even))]
        sizes += [torch.log1p(_length(shift.detach()))[:, None], elsewhere.detach().sigmoid()]
        log_radius = self.radius(torch.cat([summary, *sizes], 1)) + 0.5 * log_spread + 1
        return Match(logits, position, shift, log_radius[:, 0], elsewhere[:, 0])

    def _evidence(self, pairs: Tensor, radios: Radios, prior: Tensor, site_facts: Tensor) -> list[Tensor]:
        """Three (scans, candidates, channels) views of each candidate's evidence, summed over radios."""
        # How far to trust each radio depends on how it compares across all the candidates.
        weighed = pairs * prior[..., None]
        mean, power = (each.sum(2).permute(1, 2, 0) for each in (weighed, weighed * pairs))
        strength, heard = radios.strength, (radios.strength > 0).float()
        facts = [2 * heard - 1, 2 * strength - 1, 2 * radios.expected - 1]
        facts += [2 * (strength - strength.amax(1, keepdim=True)) * heard, 3 * (strength - radios.peak) * heard]
        facts += [radios.peak, radios.reach, radios.log_twins]
        spread = (power - mean * mean).clamp(min=1e-4).sqrt()
        trust = self.trust(
            torch.cat([torch.stack(facts, 2), mean, spread, site_facts.expand(-1, heard.shape[1], -1)], 2)
        )
        bias, gate = trust[..., 1:].permute(2, 0, 1).contiguous(), 2 * trust[..., 0].sigmoid() * radios.counts

        total = SumOverRadios.apply if torch.is_grad_enabled() else sum_over_radios
        evidence = total(self.pair.weight, pairs, bias, gate).permute(1, 2, 0).contiguous()
        count, lead = radios.counts.sum(1).clamp(min=1)[:, None, None], evidence - prior[:, None] @ evidence
        return [evidence / count, lead / count.sqrt(), 4 * lead / count]

    def _compare(self, state: Tensor, base: Tensor, cells: Cells, site: SiteFacts, same_floor: Tensor) -> Tensor:
        """Candidates hear from their neighbours in space, and from the rest of their room."""
        near = same_floor * cells.located[:, :, None] * cells.located[:, None]
        metres = _length(cells.positions_m[:, :, None] - cells.positions_m[:, None])
        spacings = metres / site.log_spacing_m[:, None].exp().clamp(min=1)
        same_label = (cells.labels[:, :, None] == cells.labels[:, None]) * cells.real[:, None]
        kernels = [*((-(spacings / reach).clamp(max=20)).exp() * near for reach in REACHES), same_label]
        masses = [kernel.sum(2, keepdim=True) for kernel in kernels]
        pooling = [kernel / (mass + 1e-6) for kernel, mass in zip(kernels, masses, strict=True)]
        crowding, remoteness = (torch.cat(masses, 2) + 0.1).log(), (spacings * near + 4 * (1 - near) + 1).log()
        for compare in self.rounds:
            chances = (self.score(state)[..., 0] + base).softmax(1)[..., None]
            facts = [crowding, remoteness @ chances, same_label @ chances, (chances + 1e-3).log() / 3]
            state = compare(state, chances, pooling, torch.cat(facts, 2))
        return state

    def _position(
        self, state: Tensor, chances: Tensor, on_floor: Tensor, cells: Cells, site: SiteFacts
    ) -> tuple[Tensor, Tensor]:
        """(scans, 2) the position and its shift, which sums the site's own directions and so turns with the plan."""
        weights = (chances + 1e-6) * on_floor
        weights = (weights / (weights.sum(1, keepdim=True) + 1e-9))[:, None]
        centre, weights = weights @ cells.positions_m, weights.detach()
        pushes = self.push(state).mT.tanh() * (weights + 1e-6).sqrt() * on_floor[:, None]
        follow = site.has_ridge[:, None] * self.follow_ridge(weights @ state).tanh()
        shift = 0.3 * pushes @ (cells.positions_m - centre) + follow * (site.ridge_m[:, None] - centre)
        shift = shift[:, 0] * (1 - site.on_points)
        return centre[:, 0] + shift, shift


def _cell_facts(cells: Cells, site: SiteFacts) -> list[Tensor]:
    """`CELL_FACTS` numbers for each candidate, of about unit size."""
    to_ridge = torch.log1p(_length(cells.positions_m - site.ridge_m[:, None])) * site.has_ridge * cells.located
    return [
        torch.stack([cells.located, cells.log_heard], 2),
        cells.density,
        (8 * (cells.merit - cells.merit[:, :1])).clamp(min=-6)[..., None],
        3 * cells.distances - 1,
        (8 * (cells.distances - cells.distances.amin(1, keepdim=True))).clamp(max=6),
        2 * cells.ridge.clamp(-1, 2),
        torch.stack([to_ridge, site.log_heard - cells.log_heard], 2),
    ]


def _length(offsets: Tensor) -> Tensor:
    return (offsets.square().sum(-1) + 1e-6).sqrt()
