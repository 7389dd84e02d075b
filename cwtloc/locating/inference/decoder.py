"""From probabilities over places to a place, a position, a confidence and a radius."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from pydantic import BaseModel

from cwtloc.graphs import Graph, Value, Values, evaluate
from cwtloc.runtime import Arrays, joined
from cwtloc.survey.places import Places, Truth

TINY = 1e-12
COVERAGE = 0.9  # of a radius
MEDIAN_STEPS = 4
MEAN_WITHIN_RADII = 4.0  # an estimator with its own radius was trained for the mean, so only far places are outliers
WRONG_FLOOR_M = 4.0  # what a wrong floor costs when choosing: about one storey
NEW_SITE_SCALE = 1.12  # a pretrained radius is too small by about this on sites that pretraining never saw
CELLS_PER_PASS = 2**20  # scans × places


class Calibration(BaseModel, frozen=True):
    """What held-out scans settle about the decoder.

    Attributes:
        smoothing_m: Among places closer than this the position is a mean, and among farther ones a median.
        sharpness: The power that the labels' probabilities are raised to.
        radius_scale, radius_offset_m: The radius is the scale times the answer's own spread plus the offset.
    """

    smoothing_m: float
    sharpness: float = 1.0
    radius_scale: float = 1.5
    radius_offset_m: float

    def with_(self, **changes: float) -> "Calibration":
        return Calibration(**dict(self) | changes)


@dataclass(frozen=True, eq=False)
class Decoder:
    """Decides the floor first, then the label on it, then the position.

    Attributes:
        anywhere: Give the geometric median of the floor's probabilities, instead of the likeliest place.
        top_k: Give the probability-weighted mean of this many likeliest places (Soro and Lee).
    """

    places: Places
    anywhere: bool
    top_k: int | None = None

    def uncalibrated(self, own_radius: bool = False) -> Calibration:
        """`own_radius`: an estimator gives a radius of its own, in place of the spread."""
        spacing_m = self.places.spacing_m
        if own_radius:
            return Calibration(smoothing_m=spacing_m, radius_scale=NEW_SITE_SCALE, radius_offset_m=0)
        return Calibration(smoothing_m=spacing_m, radius_offset_m=spacing_m)

    def __call__(self, scores: Arrays, calibration: Calibration | None = None) -> Arrays:
        """Decode what an estimator or a fusion scored. docs/model-file.md describes each output."""
        tables, step = self._tables(calibration or self.uncalibrated()), max(1, CELLS_PER_PASS // len(self.places))
        passes = []
        for start in range(0, len(scores["probabilities"]), step):
            part = {name: values[start : start + step] for name, values in scores.items()}
            passes.append(evaluate(_decode, {**part, **tables}, **self._settings))
        return joined(passes)

    def add_to(self, graph: Graph, scores: Values, calibration: Calibration) -> Values:
        return _decode({**scores, **graph.constants(self._tables(calibration))}, **self._settings)

    def costs(self, outputs: Arrays, truth: Truth) -> np.ndarray:
        """(scans,) what each answer costs: metres for positions, else 1 for a wrong label."""
        if self.anywhere and not np.isnan(truth.position_m).all():
            wrong_floor = self.places.floors[outputs["place"]] != truth.floor
            return np.nan_to_num(truth.errors_m(outputs["position"]) + WRONG_FLOOR_M * wrong_floor)
        return (self.places.labels[outputs["place"]] != truth.label).astype(float)

    @cached_property
    def _settings(self) -> dict[str, int | bool]:
        places = self.places
        return {
            "anywhere": self.anywhere,
            "top_k": min(self.top_k or 0, len(places)),
            "nameless": not (places.labels.any() or {"room", "point"} & set(places.fields)),
            "partly_located": bool(places.located.any() and not places.located.all()),
        }

    def _tables(self, calibration: Calibration) -> Arrays:
        places = self.places
        label_floors = np.zeros(places.labels.max() + 1, np.int64)
        label_floors[places.labels] = places.floors
        return {
            "positions": np.nan_to_num(places.positions_m).astype(np.float32),
            "located": places.located.astype(np.float32),
            "floors": places.floors,
            "labels": places.labels,
            "label_floors": label_floors,
            "floor_count": np.array([places.floors.max() + 1]),
            **{name: np.array([value], np.float32) for name, value in calibration},
        }


def _decode(values: Values, anywhere: int, top_k: int, partly_located: int, nameless: int) -> Values:
    probabilities, floors, labels = values["probabilities"], values["floors"], values["labels"]
    by_label = probabilities.sum_by(labels, values["label_floors"].size())
    by_floor = by_label.sum_by(values["label_floors"], values["floor_count"])
    if anywhere:
        floor = by_floor.argmax()
        label = values["label_floors"].equals(floor).where(by_label, -1.0).argmax()
        place = labels.equals(label).where(probabilities, -1.0).argmax()
    else:
        place = probabilities.argmax()
        floor, label = floors[place], labels[place]
    calibrated = (values["sharpness"] * (by_label + TINY).log()).softmax()

    weights = probabilities + TINY
    if partly_located:
        # A room's scans without coordinates pass their share to its places that have them.
        weights = weights * values["located"]
        weights = weights * ((by_label + TINY) / (weights.sum_by(labels, by_label.size(1)) + TINY)).take(labels, axis=1)
    weights = floors.equals(floor).where(weights, 0.0)
    weights, positions = weights / (weights.sum(1) + TINY), values["positions"]
    if top_k:
        shares, chosen = weights.top(top_k)
        position = (shares.new_axis(2) * positions[chosen]).sum(1, keep=False) / (shares.sum(1) + TINY)
    elif anywhere:
        # Weiszfeld's steps. Smoothing makes it a mean among close places, which reaches
        # between them, and leaves it a median among far ones, which ignores outliers.
        position, smoothing = weights @ positions, values["smoothing_m"] ** 2.0
        if "radius_m" in values:
            smoothing = smoothing + (MEAN_WITHIN_RADII * values["radius_m"]).new_axis(1) ** 2.0
        for _ in range(MEDIAN_STEPS):
            pull = weights / (_squared_distances(position, positions) + smoothing).sqrt()
            position = pull @ positions / (pull.sum(1) + TINY)
    else:
        position = positions[place.reshape(-1)]
    spread = (weights * _squared_distances(position, positions).sqrt()).sum(1, keep=False)
    if "radius_m" in values:
        spread = spread.maximum(values["radius_m"])
    if anywhere and "shift_m" in values:
        position = position + values["shift_m"]
    if nameless:  # there is no label to get right, so being right is being within the radius
        calibrated = calibrated * COVERAGE
    if "elsewhere" in values:
        calibrated = calibrated * (1.0 - values["elsewhere"].new_axis(1))
    return {
        "probabilities": probabilities,
        "label_probabilities": calibrated,
        "level_probabilities": by_floor,
        "place": place.reshape(-1),
        "position": position,
        "confidence": calibrated.take_each(label).reshape(-1),
        "radius_m": values["radius_scale"] * (spread + values["radius_offset_m"]),
        **{name: values[name] for name in ("elsewhere", "distance") if name in values},
    }


def _squared_distances(position: Value, positions: Value) -> Value:
    """(scans, 2) and (places, 2) to (scans, places)."""
    east, north = (position.part(axis, axis + 1) - positions.take(axis, axis=1) for axis in range(2))
    return east * east + north * north
