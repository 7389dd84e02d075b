"""A vote among the training scans that most resemble a scan."""

from typing import NamedTuple

import torch
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor, nn

from cwtloc.checks import Share, Some, checked

FLOOR_DBM, SPAN_DB = -105.0, 60.0
SCANS_PER_PASS = 8  # a pass holds (heard readings × references) numbers
# A scan may be partial if it hears fewer APs than this share of references do, and this share of their median.
PARTIAL_QUANTILE, PARTIAL_OF_MEDIAN = 0.05, 0.6
PARTIAL_PENALTY = 1.8  # a match on a few APs alone comes cheaply, so it must be closer to count as much


class Neighbours(NamedTuple):
    """(batch, neighbours) `distances`, nearest first, and their `places`.

    Attributes:
        overall_distance: (batch,) the Sørensen distance to the nearest reference, over all APs.
        partial: (batch, 1) whether the scan heard unusually few.
    """

    distances: Tensor
    places: Tensor
    overall_distance: Tensor
    partial: Tensor


@checked
class NeighbourVote(nn.Module):
    """A softmax over the nearest training scans of −(Sørensen distance) / temperature.

    Σ|a − b| = Σa + Σb − 2Σmin(a, b), so only the APs that a scan heard are read. References are
    stored as their heard readings and laid out densely when first used.

    A scanner may report only some channels, or only as many APs as fit its buffer. So a scan that
    heard unusually few may also match a reference on those APs alone.

    Args:
        powers, temperatures, weights: What validation may choose from. The first of each holds
            unless another is clearly better. `weight` is the vote's share beside the other estimators'.
        evenness: Strengths are divided by their sum to this power. At 1 a phone's gain no longer matters, but
            neither does how strong a place's signals are.
        max_cells: Bounds APs × references, and with it the model's size and a scan's time.
    """

    cells: Tensor  # (readings,) ap * references + reference
    readings: Tensor  # (readings,) dBm
    places: Tensor  # (references,)
    partial_below: Tensor  # heard APs
    power: Tensor
    temperature: Tensor

    def __init__(
        self,
        num_access_points: int,
        num_places: int,
        neighbours: PositiveInt = 64,
        powers: Some[PositiveFloat] = (2.0,),
        temperatures: Some[PositiveFloat] = (0.03,),
        weights: Some[Share] = (0.5,),
        evenness: Share = 0.0,
        max_references: PositiveInt = 24_000,
        max_cells: PositiveInt = 12_000_000,
    ) -> None:
        super().__init__()
        self.evenness = evenness
        self.num_access_points, self.num_places, self.neighbours = num_access_points, num_places, neighbours
        self.powers, self.temperatures, self.weights = list(powers), list(temperatures), list(weights)
        self.capacity = max(1, min(max_references, max_cells // num_access_points))
        self.register_buffer("cells", torch.zeros(0, dtype=torch.int32))
        self.register_buffer("readings", torch.zeros(0, dtype=torch.float16))
        self.register_buffer("places", torch.zeros(0, dtype=torch.long))
        for name, choices in (("power", powers), ("temperature", temperatures)):
            self.register_buffer(name, torch.tensor(float(choices[0])))
        self.register_buffer("partial_below", torch.tensor(0.0))
        self._laid_out: tuple[float, Tensor, Tensor, Tensor] | None = None
        self.register_load_state_dict_post_hook(_forget_layout)

    def remember(self, rssi: Tensor, places: Tensor) -> None:
        """Keep (scans, access_points) dBm as references; past capacity, equally many from each place."""
        shuffled = torch.randperm(len(rssi), device=rssi.device)
        by_place = shuffled[places[shuffled].argsort(stable=True)]
        ordered = places[by_place]
        rank = torch.arange(len(rssi), device=rssi.device) - torch.searchsorted(ordered, ordered)
        kept = by_place[rank.argsort(stable=True)[: self.capacity]]
        kept = kept[_distinct(rssi[kept], places[kept])]
        flat = rssi[kept].T.flatten()
        heard = (flat > FLOOR_DBM).nonzero()[:, 0]
        self.cells, self.readings, self.places = heard.int(), flat[heard].half(), places[kept]
        self._laid_out = None
        counts = (rssi[kept] > FLOOR_DBM).sum(dim=1).float()
        self.partial_below = torch.minimum(counts.quantile(PARTIAL_QUANTILE), PARTIAL_OF_MEDIAN * counts.median())

    def _strengths(self, rssi: Tensor) -> Tensor:
        return torch.where(rssi > FLOOR_DBM, (rssi - FLOOR_DBM) / SPAN_DB, 0.0) ** self.power

    def _divisors(self, strengths: Tensor, dim: int) -> Tensor:
        return (strengths.sum(dim=dim, keepdim=True) + 1e-9) ** self.evenness

    def _lay_out(self) -> tuple[Tensor, Tensor, Tensor]:
        """(access_points, references) evened strengths, each reference's sum of them, and what it was divided by."""
        empty = self.power.new_zeros(self.num_access_points * len(self.places))
        table = empty.scatter(0, self.cells.long(), self._strengths(self.readings.float()))
        table = table.view(self.num_access_points, -1)
        divisors = self._divisors(table, dim=0)
        table = table / divisors
        return table, table.sum(dim=0), divisors

    def nearest(self, rssi: Tensor) -> Neighbours:
        """For (batch, access_points) dBm."""
        if torch.compiler.is_exporting():
            return self._nearest(rssi, *self._lay_out())  # onnxruntime folds the layout when it loads
        state = float(self.power)
        if self._laid_out is None or self._laid_out[0] != state:
            self._laid_out = (state, *self._lay_out())
        passes = [self._nearest(part, *self._laid_out[1:]) for part in rssi.split(SCANS_PER_PASS)]
        return Neighbours(*map(torch.cat, zip(*passes, strict=True)))

    def _nearest(self, rssi: Tensor, table: Tensor, sums: Tensor, divisors: Tensor) -> Neighbours:
        strengths = self._strengths(rssi)
        evened = strengths / self._divisors(strengths, dim=1)
        own, theirs, owners = _heard_rows(evened, table)
        overall = 1 - (2 * owners) @ torch.minimum(theirs, own) / (sums + (evened.sum(dim=1, keepdim=True) + 1e-9))

        partial = (strengths > 0).sum(dim=1, keepdim=True) < self.partial_below
        own, theirs, owners = _heard_rows(strengths * partial, table)
        theirs = theirs * divisors
        on_heard = 1 - (2 * owners) @ torch.minimum(theirs, own) / (owners @ (theirs + own) + 1e-9)

        distances = torch.minimum(overall, PARTIAL_PENALTY * on_heard)
        distances, references = distances.topk(min(self.neighbours + 1, len(self.places)), largest=False)
        return Neighbours(distances, self.places[references], overall.amin(dim=1), partial)

    def tally(self, nearest: Neighbours) -> Tensor:
        """(batch, places) probabilities."""
        shares = (-nearest.distances / self.temperature).softmax(dim=1)
        if shares.shape[1] > self.neighbours:
            # Shares fall to zero at the edge of the list, so a tie for its last seat changes nothing.
            shares = shares - shares[:, -1:]
        # Where all tie, as for an empty scan, what is left is an even share for every place.
        votes = shares.new_full((shares.shape[0], self.num_places), 1e-9).scatter_add(1, nearest.places, shares)
        return votes / votes.sum(dim=1, keepdim=True)


def _forget_layout(vote: NeighbourVote, _: object) -> None:
    vote._laid_out = None


def _heard_rows(strengths: Tensor, table: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """For a batch's non-zero strengths: (n, 1) each, (n, references) its AP's row, (batch, n) 1 for its scan."""
    # The first AP always gets a row, so that no tensor is empty when nothing was heard.
    always = torch.arange(strengths.shape[1], device=strengths.device) == 0
    scans, columns = ((strengths > 0) | always).nonzero().unbind(dim=1)
    own = strengths[scans, columns]
    owners = (torch.arange(strengths.shape[0], device=strengths.device)[:, None] == scans) & (own > 0)
    return own[:, None], table.index_select(0, columns), owners.float()


def _distinct(rssi: Tensor, places: Tensor) -> Tensor:
    """One row number for each distinct scan of each place: a repeated scan gets no second vote."""
    factors = torch.randint(2**40, rssi.shape[1:], device=rssi.device)
    hashes, rows = (((16 * rssi).nan_to_num(1).long() * factors).sum(dim=1) + places).sort(stable=True)
    return rows[hashes.diff(prepend=hashes[:1] - 1) != 0].sort().values
