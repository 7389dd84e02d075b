"""Telling whether scans are those that a model learnt from, by a few of their hashes (MinHash)."""

import zlib
from collections.abc import Sequence

import numpy as np

from cwtloc.survey.survey import Survey

KEPT = 256  # which is all of a small survey's, and gives a large one's share to a few points


def _hashes(survey: Survey, access_points: Sequence[str]) -> np.ndarray:
    """Of each different scan that heard any of these APs, in ascending order."""
    heard = survey.heard_of(access_points)
    readings = np.column_stack([heard.columns, heard.dbm.view(np.int32)])
    return np.unique([zlib.crc32(scan.tobytes()) for scan in np.split(readings, heard.starts[1:-1]) if len(scan)])


def smallest_hashes(survey: Survey, access_points: Sequence[str]) -> list[int]:
    return _hashes(survey, access_points)[:KEPT].tolist()


def learnt_share(survey: Survey, access_points: Sequence[str], smallest: Sequence[int]) -> float:
    """The share of these scans that are among those whose `smallest_hashes` are given."""
    own = _hashes(survey, access_points)
    own = own[own <= max(smallest)] if len(smallest) == KEPT else own
    return float(np.isin(own, smallest).mean()) if len(own) else 0.0
