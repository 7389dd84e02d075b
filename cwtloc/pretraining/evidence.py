"""Names for the columns of the matcher's evidence, which `cwtloc/estimators/matcher/retrieval.py` makes."""

from typing import NamedTuple, Self

from torch import Tensor


class Radios(NamedTuple):
    """Each is (scans, radios)."""

    strength: Tensor  # in the scan, 0 if unheard
    expected: Tensor  # at the leading candidates
    counts: Tensor  # 0 for a slot that is only filled up
    peak: Tensor  # its strongest in the survey
    reach: Tensor  # the share of cells that hear it
    log_twins: Tensor

    @classmethod
    def of(cls, radios: Tensor) -> Self:
        return cls(*radios.unbind(2))


class Cells(NamedTuple):
    """Each is (scans, candidates), with a last axis where the comment gives its length."""

    real: Tensor  # 0 for a slot that is only filled up
    located: Tensor
    log_heard: Tensor  # radios in a usual scan there
    density: Tensor  # 5: logarithms of its scans, its visits, the scans at two scales, and the gap to its neighbours
    merit: Tensor  # the shortlist's score
    distances: Tensor  # 6: Sørensen distances from the scan
    ridge: Tensor  # 2: the ridge's scores for it and for its label
    positions_m: Tensor  # 2
    floors: Tensor
    labels: Tensor

    @classmethod
    def of(cls, cells: Tensor, geometry: Tensor) -> Self:
        facts = cells[..., 0], cells[..., 1], cells[..., 2], cells[..., 3:8]
        scores = cells[..., 8], cells[..., 9:15], cells[..., 15:]
        return cls(*facts, *scores, geometry[..., :2], geometry[..., 2], geometry[..., 3])


class SiteFacts(NamedTuple):
    """Each is (scans, 1), or (scans, 2) where the comment says so."""

    ridge_m: Tensor  # 2: the ridge's position
    has_ridge: Tensor
    log_heard: Tensor  # radios in this scan
    has_rooms: Tensor
    on_points: Tensor  # scans are taken on surveyed points, and nowhere between
    log_sizes: Tensor  # 2: the numbers of cells and of labels
    log_spacing_m: Tensor
    log_usual_heard: Tensor

    @classmethod
    def of(cls, site: Tensor) -> Self:
        return cls(*site.split([2, 1, 1, 1, 1, 2, 1, 1], 1))
