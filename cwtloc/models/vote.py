"""A vote among the training scans that most resemble a scan."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from cwtloc.errors import require_count, require_number

FLOOR_DBM, SPAN_DB = -105.0, 60.0
VOTE_FLOOR = 1e-4  # what a place gets with no neighbour in it
SCANS_PER_PASS = 8  # a pass holds (heard readings × references) numbers


class NeighbourVote(nn.Module):
    """A softmax over the nearest training scans of −(Sørensen distance) / temperature.

    Σ|a − b| = Σa + Σb − 2Σmin(a, b), so only the APs that a scan heard are read. References are
    stored as their heard readings and laid out densely when first used.

    Args:
        powers, temperatures, weights: What validation may choose from. The first of each holds
            unless another is clearly better. `weight` is the vote's share beside the network's.
        evenness: Levels are divided by their sum to this power. At 1 a phone's gain no longer matters, but
            neither does how strong a place's signals are.
        max_cells: Bounds APs × references, and with it the model's size and a scan's time.
    """

    cells: Tensor  # (readings,) ap * references + reference
    readings: Tensor  # (readings,) dBm
    places: Tensor  # (references,)
    power: Tensor
    temperature: Tensor
    weight: Tensor
    arithmetic: Tensor

    def __init__(
        self,
        num_access_points: int,
        num_places: int,
        neighbours: int = 64,
        powers: Sequence[float] = (2.0,),
        temperatures: Sequence[float] = (0.03,),
        weights: Sequence[float] = (0.5,),
        evenness: float = 0.0,
        max_references: int = 24_000,
        max_cells: int = 12_000_000,
    ) -> None:
        super().__init__()
        for name, count in (("neighbours", neighbours), ("max_references", max_references), ("max_cells", max_cells)):
            require_count(f"vote.{name}", count)
        for value in (*powers, *temperatures):
            require_number("each of vote.powers and vote.temperatures", value, above=0)
        for value in weights:
            require_number("each of vote.weights", value, least=0, most=1)
        require_number("vote.evenness", evenness, least=0, most=1)
        self.evenness = evenness
        self.num_access_points, self.num_places, self.neighbours = num_access_points, num_places, neighbours
        self.powers, self.temperatures, self.weights = list(powers), list(temperatures), list(weights)
        self.capacity = max(1, min(max_references, max_cells // num_access_points))
        self.register_buffer("cells", torch.zeros(0, dtype=torch.int32))
        self.register_buffer("readings", torch.zeros(0, dtype=torch.float16))
        self.register_buffer("places", torch.zeros(0, dtype=torch.long))
        for name, choices in (("power", powers), ("temperature", temperatures), ("weight", weights)):
            self.register_buffer(name, torch.tensor(float(choices[0])))
        self.register_buffer("arithmetic", torch.tensor(0.0))
        self._laid_out: tuple[tuple[float, int], Tensor, Tensor] | None = None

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

    def _levels(self, rssi: Tensor) -> Tensor:
        return torch.where(rssi > FLOOR_DBM, (rssi - FLOOR_DBM) / SPAN_DB, 0.0) ** self.power

    def _evened(self, levels: Tensor, dim: int) -> Tensor:
        return levels / (levels.sum(dim=dim, keepdim=True) + 1e-9) ** self.evenness

    def _lay_out(self) -> tuple[Tensor, Tensor]:
        """(access_points, references) levels, and each reference's sum."""
        empty = self.power.new_zeros(self.num_access_points * len(self.places))
        table = empty.scatter(0, self.cells.long(), self._levels(self.readings.float()))
        table = self._evened(table.view(self.num_access_points, -1), dim=0)
        return table, table.sum(dim=0)

    def nearest(self, rssi: Tensor) -> tuple[Tensor, Tensor]:
        """(batch, access_points) dBm to (batch, neighbours) distances, nearest first, and their places."""
        if torch.compiler.is_exporting():
            return self._nearest(rssi, *self._lay_out())  # onnxruntime folds the layout when it loads
        state = (float(self.power), id(self.cells))
        if self._laid_out is None or self._laid_out[0] != state:
            self._laid_out = (state, *self._lay_out())
        passes = [self._nearest(part, *self._laid_out[1:]) for part in rssi.split(SCANS_PER_PASS)]
        return torch.cat([distances for distances, _ in passes]), torch.cat([places for _, places in passes])

    def _nearest(self, rssi: Tensor, table: Tensor, sums: Tensor) -> tuple[Tensor, Tensor]:
        levels = self._evened(self._levels(rssi), dim=1)
        # The first AP always counts, so that no tensor is empty when nothing was heard.
        always = torch.arange(self.num_access_points, device=rssi.device) == 0
        scans, columns = ((levels > 0) | always).nonzero().unbind(dim=1)
        shared = torch.minimum(table.index_select(0, columns), levels[scans, columns][:, None])
        owners = (torch.arange(levels.shape[0], device=rssi.device)[:, None] == scans).float()
        likeness = (owners @ shared) / (sums + (levels.sum(dim=1, keepdim=True) + 1e-9))
        best, references = likeness.topk(min(self.neighbours + 1, len(self.places)))
        return 1 - 2 * best, self.places[references]

    def tally(self, distances: Tensor, places: Tensor) -> Tensor:
        """The result of `nearest` to (batch, places) probabilities."""
        shares = (-distances / self.temperature).softmax(dim=1)
        if distances.shape[1] > self.neighbours:
            # Shares fall to zero at the edge of the list, so a tie for its last seat changes nothing.
            shares = shares - shares[:, -1:]
        # Where all tie, as for an empty scan, what is left is an even share for every place.
        votes = distances.new_full((distances.shape[0], self.num_places), 1e-9).scatter_add(1, places, shares)
        return votes / votes.sum(dim=1, keepdim=True)

    def blend(self, network: Tensor, vote: Tensor) -> Tensor:
        """A geometric mean wants a place to suit both; an arithmetic one averages their errors."""
        geometric = torch.lerp((network + 1e-12).log(), (vote + VOTE_FLOOR).log(), self.weight).softmax(dim=1)
        return torch.where(self.arithmetic > 0, torch.lerp(network, vote, self.weight), geometric)


def _distinct(rssi: Tensor, places: Tensor) -> Tensor:
    """One row number for each distinct scan of each place: a repeated scan gets no second vote."""
    factors = torch.randint(2**40, rssi.shape[1:], device=rssi.device)
    hashes, rows = (((16 * rssi).nan_to_num(1).long() * factors).sum(dim=1) + places).sort(stable=True)
    return rows[hashes.diff(prepend=hashes[:1] - 1) != 0].sort().values
