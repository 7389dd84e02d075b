"""From a scan and a site's tables to the evidence that the matcher's network weighs.

The evidence names no AP and no room, which is why the weights carry over to other sites.
"""

import numpy as np

from cwtloc.estimators.matcher.radio_map import BLOCK, CANDIDATES, CLOSE_CELLS, EVENNESS, RADIOS
from cwtloc.estimators.matcher.radios import FLOOR_DBM, SPAN_DB
from cwtloc.estimators.matcher.ridge import ridge_scores
from cwtloc.graphs import Value, Values, concatenate, stack

EVIDENCE = ("statistics", "radios", "cells", "geometry", "site")
TEMPERATURE = 0.05  # of a Sørensen distance
KERNEL_WIDTH = 0.03
LEADING_CELLS = 8
PARTIAL_SHARE = 0.5  # of the usual number of radios: a scan that heard fewer may match on those alone
PARTIAL_PENALTY = 1.8  # such a match comes cheaply, so it must be closer to count as much
RIDGE_PULL = 0.05
TINY = 1e-9


def retrieve(values: Values) -> Values:
    """From `rssi`, (scans, access_points) dBm with NaN where unheard, and the tables of `make_radio_map`.

    Returns:
        statistics: (scans, CANDIDATES, 3 scales, RADIOS, 3): the rate, mean and spread of `radio_map.py`.
        radios, cells, geometry, site: (scans, RADIOS, 6), (scans, CANDIDATES, 17), (scans, CANDIDATES, 4) and
            (scans, 10). `cwtloc/pretraining/evidence.py` names their columns.
        candidates: (scans, CANDIDATES) cell numbers, likeliest first.
        partial: (scans,) 1 for a scan that heard unusually few radios.
        distance: (scans,) from the scan to the first of them: 0 if alike, 1 if they share nothing.
    """
    strengths = _strengths(values)
    scans, size = strengths.size(), values["cell_facts"].size()
    count = (strengths > 0.0).floats().sum(1)
    distances, likeness = _distances(strengths, values)
    overall = (distances[0] + distances[1] + distances[2]) / 3.0
    on_heard = (distances[3] + distances[4]) * (PARTIAL_PENALTY / 2)
    partial = count < PARTIAL_SHARE * values["usual_count"]
    score = partial.where(overall.minimum(on_heard), overall)

    ridge = ridge_scores(strengths, values)
    cell = values["cell_places"].positions().minimum(values["cell_count"] - 1)
    closeness, named = ridge.take_columns(cell), ridge.take_columns(cell + values["cell_count"])
    closeness = closeness / closeness.max(1).maximum(1e-3)
    filler = 1.0 - values["cell_facts"].take(0, axis=1)
    merit, candidates = (RIDGE_PULL * closeness - score - 10.0 * filler).top(CANDIDATES)

    leading = candidates.part(0, LEADING_CELLS)
    shares = (merit.part(0, LEADING_CELLS) / TEMPERATURE).softmax().new_axis(2)
    usual = (values["usual_strengths"][leading].floats() * shares).reshape(0, -1)
    expected = usual.sum_by(values["usual_radios"][leading].reshape(0, -1), strengths.size(1))
    weight, radios = (strengths > 0.0).where(strengths.maximum(expected) + 0.05, 0.8 * expected).top(RADIOS)

    own_radios = stack([strengths.take_each(radios), expected.take_each(radios), (weight > 0.02).floats()])
    picked = [each.take_each(candidates) for each in (*distances, closeness, named)]
    own_cells = stack([merit, _typical_distance(likeness, candidates), *picked])
    site = [ridge.part(-2), values["ridge_used"].expand(scans, 1), (count + 1.0).log() - 3.0]
    return {
        # The network puts the axes back in this order first, so onnxruntime drops both steps.
        "statistics": _statistics(radios, candidates, size, values).transposed(2, 3, 1, 4, 0),
        "radios": concatenate([own_radios, values["radio_facts"][radios]], axis=2),
        "cells": concatenate([values["cell_facts"][candidates], own_cells], axis=2),
        "geometry": values["cell_geometry"][candidates],
        "site": concatenate([*site, values["site_facts"].expand(scans, 1)], axis=1),
        "candidates": candidates,
        "partial": partial.floats().reshape(-1),
        "distance": score.min(1, keep=False),
    }


def _strengths(values: Values) -> Value:
    """(scans, radios) as `radio_strengths` gives for a survey."""
    rssi, radios = values["rssi"], values["radio_facts"].size()
    # The first AP is always read, so that no tensor is empty when nothing was heard.
    heard = rssi > 2 * FLOOR_DBM  # false for NaN
    readings = heard.op("Or", values["radio_of_ap"].positions().equals(0)).reshape(-1).op("NonZero").reshape(-1)
    scan, dbm, heard = readings / rssi.size(1), rssi.reshape(-1)[readings], heard.reshape(-1)[readings]
    slots = scan * radios + values["radio_of_ap"][readings - scan * rssi.size(1)]
    empty = rssi.zeros(rssi.size() * radios)
    counts = empty.added_at(slots, heard.floats())[slots].maximum(1.0)
    shares = heard.where((dbm - FLOOR_DBM).maximum(1.0) / SPAN_DB, 0.0) / counts
    return empty.added_at(slots, shares).reshape(-1, radios)


def _blocks(name: str, radios: Value, values: Values) -> tuple[Value, Value, Value]:
    """The blocks of (n,) radios' lists: (blocks,) which of the n each belongs to, its rows, and its values."""
    starts = values[f"{name}_starts"]
    first = starts[radios]
    lengths = starts[radios + 1] - first
    begins = lengths.op("CumSum", 0, exclusive=1)
    marks = lengths.zeros(lengths.sum(0)).added_at(begins, (lengths > 0).floats())
    owners = marks.op("CumSum", 0).integers() - 1
    blocks = owners.positions() + (first - begins)[owners]
    return owners, values[f"{name}_rows"][blocks].integers(), values[f"{name}_values"][blocks].floats()


def _distances(strengths: Value, values: Values) -> tuple[list[Value], Value]:
    """Five (scans, cells) Sørensen distances, reading only the radios that a scan heard.

    They are to a cell's nearest reference, to its mean, and to the means around it; then the first two
    again, over the heard radios alone. Σ|a − b| = Σa + Σb − 2Σmin(a, b). With them comes (scans, slots, cells)
    half of one minus the distance to each reference, which is 0 for an empty slot.
    """
    powers = strengths * strengths
    scales = (powers.sum(1) + TINY) ** -EVENNESS
    # The first radio is always read, so that no tensor is empty when nothing was heard.
    always = values["radio_facts"].positions().equals(0)
    pairs = (strengths > 0.0).op("Or", always).op("NonZero")
    scan, radio = pairs[0], pairs[1]
    own = powers.reshape(-1)[scan * powers.size(1) + radio].new_axis(1)
    if "reference_table" in values:
        theirs, their_scales = values["reference_table"][radio].floats(), values["reference_scales"]
        membership = powers.positions().new_axis(1).equals(scan).floats()

        def summed(amounts: Value) -> Value:
            return membership @ amounts

    else:
        owners, references, theirs = _blocks("reference", radio, values)
        own, scan, theirs = own[owners], scan[owners], theirs.reshape(0, -1)
        their_scales = values["reference_scales"].op("GatherElements", references.reshape(-1)).reshape(-1, BLOCK)
        width = values["reference_sums"].size()
        slots = ((scan * width).new_axis(1) + references).reshape(-1)

        def summed(amounts: Value) -> Value:
            return amounts.zeros(powers.size() * width).added_at(slots, amounts.reshape(-1)).reshape(-1, width)

    shared = summed((own * scales[scan]).minimum(theirs * their_scales))
    overall = shared / (values["reference_sums"] + (powers.sum(1) * scales + TINY))
    on_heard = summed(own.minimum(theirs)) / (summed(theirs * (own > 0.0).floats()) + (powers.sum(1) + TINY))
    overall, on_heard = (each.reshape(0, -1, values["cell_facts"].size()) for each in (overall, on_heard))
    nearest = [1.0 - 2.0 * each.max(1, keep=False) for each in (overall, on_heard)]
    mean = [1.0 - 2.0 * each.take(0, axis=1) for each in (overall, on_heard)]
    close_cells, close_weights = (values[name].transposed(1, 0) for name in ("close_cells", "close_weights"))
    around = mean[0].take_columns(close_cells.reshape(-1)).reshape(0, CLOSE_CELLS, -1)
    around = (around * close_weights).sum(1, keep=False)
    return [nearest[0], mean[0], around, nearest[1], mean[1]], overall


def _typical_distance(likeness: Value, candidates: Value) -> Value:
    """(scans, CANDIDATES) a soft minimum over each candidate's references, which one lucky scan cannot win."""
    own = likeness.op("GatherElements", candidates.new_axis(1).expand(1, likeness.size(1), 1), axis=2)
    filled = (own > 0.0).floats()
    density = ((own * (2 / KERNEL_WIDTH)).op("Exp") * filled).sum(1, keep=False) / (filled.sum(1, keep=False) + TINY)
    return 1.0 - KERNEL_WIDTH * density.maximum(1.0).log()


def _statistics(radios: Value, candidates: Value, size: Value, values: Values) -> Value:
    """(3 statistics, 3 scales, scans, CANDIDATES, RADIOS).

    A small site is pooled whole, which in a model file happens once, as it is opened.
    """
    if "every_radio" not in values:
        return _pooled(radios, candidates, size, values)
    whole = _pooled(values["every_radio"], values["cell_places"].positions().new_axis(0), size, values)
    slots = (candidates * values["every_radio"].size(1)).new_axis(2) + radios.new_axis(1)
    return whole.reshape(9, -1).take_columns(slots.reshape(-1)).reshape(3, 3, -1, CANDIDATES, RADIOS)


def _pooled(radios: Value, candidates: Value, size: Value, values: Values) -> Value:
    """The chosen radios' statistics at the candidates, alone and pooled with their neighbours'."""
    owners, cells, entries = _blocks("statistic", radios.reshape(-1), values)
    rate, mean, spread = (entries.transposed(2, 0, 1).part(index, index + 1, axis=0) for index in range(3))
    moments = concatenate([rate, rate * mean, rate * (mean * mean + spread * spread)], axis=0)
    width = radios.size(1)
    scan = owners / width
    # Only the candidates' neighbours get a row, so that the table does not grow with the site. Row 0 takes the rest.
    neighbours = (values["neighbours"][candidates].integers() + (radios.positions() * size).reshape(-1, 1, 1)).reshape(
        -1
    )
    wanted = rate.zeros(radios.size() * size).op("ScatterElements", neighbours, (neighbours > -1).floats()).integers()
    row_of_cell = wanted.op("CumSum", 0) * wanted
    own_rows = row_of_cell.op("GatherElements", ((scan * size).new_axis(1) + cells).reshape(-1)).reshape(-1, BLOCK)
    slots = (own_rows * (3 * width) + (owners - scan * width).new_axis(1)).reshape(1, -1) + width * np.arange(3)[
        :, None
    ]
    table = moments.zeros((wanted.sum(0) + 1) * (3 * width))
    table = table.added_at(slots.reshape(-1), moments.reshape(-1)).reshape(-1, 3 * width)
    rows = row_of_cell.op("GatherElements", neighbours).reshape(radios.size(), candidates.size(1), -1)
    weights = values["pooling"][candidates].floats()
    # Half precision leaves weights that do not quite sum to one.
    pooled = ((weights / (weights.sum(3) + TINY)) @ table[rows]).reshape(0, 0, 3, 3, -1).transposed(3, 2, 0, 1, 4)
    rate, total, power = (pooled.part(index, index + 1, axis=0) for index in range(3))
    mean = total / (rate + TINY)
    return concatenate([rate, mean, (power / (rate + TINY) - mean * mean).maximum(1e-5).sqrt()], axis=0)
