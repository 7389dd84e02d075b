"""The error to expect across each floor. Positions are metres on the plan."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from cwtloc.locating.evaluation.predictions import true_labels
from cwtloc.server.surveying.terms import Terms
from cwtloc.survey.survey import Survey

REACH_M = 3.0  # of a recorded scan: about the error of a position in a home
LEAST_CELL_M, MOST_CELLS = 0.5, 2500  # as fine as a phone can draw quickly
NEIGHBOURS = 8


def _on_plan(labels: pd.DataFrame, terms: Terms) -> pd.DataFrame:
    table = labels.reindex(columns=["x", "y", "building", "floor", "error_m"]).dropna(subset="x")
    table["x"], table["y"] = terms.to_metres(table["x"], table["y"])
    return table.assign(**{name: table[name].astype(object).fillna("") for name in ("building", "floor")})


def coverage(survey: Survey, validation: pd.DataFrame | None, terms: Terms) -> Iterator[dict[str, Any]]:
    """For each floor, `cells` within reach of a scan: x, y, and the expected error, if any scan was held out."""
    truths = pd.DataFrame() if validation is None else true_labels(validation).join(validation.filter(["error_m"]))
    held_out = _on_plan(truths, terms).dropna(subset="error_m")
    for (building, floor), scans in _on_plan(survey.labels, terms).groupby(["building", "floor"]):
        points = np.unique(scans[["x", "y"]].to_numpy().round(1), axis=0)
        low, high = points.min(axis=0) - REACH_M, points.max(axis=0) + REACH_M
        cell_m = max(LEAST_CELL_M, np.sqrt(np.prod(high - low) / MOST_CELLS), max(high - low) / MOST_CELLS)
        cells = np.mgrid[low[0] : high[0] : cell_m, low[1] : high[1] : cell_m].reshape(2, -1).T + cell_m / 2
        distances_m = KDTree(points).query(cells)[0]
        cells, distances_m = (each[distances_m <= max(REACH_M, cell_m)] for each in (cells, distances_m))
        own = held_out[(held_out["building"] == building) & (held_out["floor"] == floor)]
        errors_m = np.hypot(_nearby_errors(cells, own if len(own) else held_out), distances_m)
        listed = [
            (x, y, None if np.isnan(m) else round(m, 1)) for (x, y), m in zip(cells.round(2), errors_m, strict=True)
        ]
        yield {"building": building, "floor": floor, "cell_m": cell_m, "cells": listed}


def _nearby_errors(spots: np.ndarray, held_out: pd.DataFrame) -> np.ndarray:
    """(spots,) the mean error of the nearest held-out scans."""
    if not len(held_out):
        return np.full(len(spots), np.nan)
    nearest = KDTree(held_out[["x", "y"]]).query(spots, range(1, min(NEIGHBOURS, len(held_out)) + 1))[1]
    return held_out["error_m"].to_numpy()[nearest].mean(axis=1)
