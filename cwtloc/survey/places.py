"""The places that a model chooses among."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from cwtloc.survey.frame import Frame
from cwtloc.survey.survey import Survey, group_numbers

NAMES = ("room", "point", "floor", "building")
ANSWER_ORDER = ("room", "point", "x", "y", "floor", "building")
ANSWER_OUTPUTS = ("place", "position", "confidence", "radius_m")  # what `Places.answers` needs of the decoder
FLOOR_NAMES = ("building", "floor")
LABEL_NAMES = ("building", "floor", "room", "point")
FLOOR_GAP_M = 1e4  # puts other floors out of reach of any distance within one
DEFAULT_SPACING_M = 1.0
APART_M = 8.0  # positions closer than this need no separate mention


@dataclass(frozen=True, eq=False)
class Places:
    """`table` has a row per place, with any of `NAMES`, and `x` and `y` in the survey's units."""

    table: pd.DataFrame
    frame: Frame

    @classmethod
    def averaged(cls, labels: pd.DataFrame, groups: np.ndarray, frame: Frame) -> Self:
        """A place for each group of rows: at their mean position, with their names."""
        how = {name: "mean" if name in ("x", "y") else "first" for name in labels}
        return cls(labels.groupby(groups).agg(how).reset_index(drop=True), frame)

    def __len__(self) -> int:
        return len(self.table)

    @property
    def fields(self) -> list[str]:
        """What the model can tell about a scan."""
        return [name for name in ANSWER_ORDER if name in self.table]

    @cached_property
    def positions_m(self) -> np.ndarray:
        """(places, 2) in the frame, NaN without coordinates."""
        return self.frame.to_metres(self.table.reindex(columns=["x", "y"]).to_numpy(dtype=float))

    @cached_property
    def located(self) -> np.ndarray:
        """(places,) true for a place with coordinates of its own."""
        return ~np.isnan(self.positions_m[:, 0])

    @cached_property
    def floors(self) -> np.ndarray:
        """(places,) a number per floor of each building."""
        return group_numbers(self.table, FLOOR_NAMES)

    @cached_property
    def labels(self) -> np.ndarray:
        """(places,) a number per finest named thing: point, room, or else floor."""
        return group_numbers(self.table, LABEL_NAMES)

    @cached_property
    def has_position(self) -> np.ndarray:
        """(places,) false in a room where no scan had coordinates."""
        return np.isin(self.labels, self.labels[self.located])

    @cached_property
    def spacing_m(self) -> float:
        """The median distance from a place to the third-nearest on its floor."""
        distances = self.neighbours(3)[1]
        third = np.where(np.isfinite(distances), distances, 0).max(axis=1)
        return float(np.median(third[third > 0])) if third.any() else DEFAULT_SPACING_M

    def neighbours(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """(places, count) the nearest other places on the same floor, and their distances in metres.

        A place stands in, at an infinite distance, for the neighbours that it lacks.
        """
        neighbours = np.repeat(np.arange(len(self))[:, None], count, axis=1)
        distances = np.full(neighbours.shape, np.inf)
        if len(located := np.flatnonzero(self.located)):
            from scipy.spatial import KDTree

            points = np.column_stack([self.positions_m, self.floors * FLOOR_GAP_M])[located]
            metres, found = KDTree(points).query(points, count + 1, distance_upper_bound=FLOOR_GAP_M / 2)
            distances[located] = metres[:, 1:]
            exists = np.isfinite(metres[:, 1:])
            neighbours[located] = np.where(exists, located[found[:, 1:] % len(located)], located[:, None])
        return neighbours, distances

    def in_words(self, chosen: Iterable[int]) -> list[str]:
        """Some places by their rooms or points, or else by a few positions that lie apart."""
        names, spots, decimals = dict[str, None](), list[int](), self.frame.decimals
        rooms = area_names(self.table, "room")
        for place, row in self.table.loc[list(chosen)].to_dict("index").items():
            area = place_name(row | {"point": None})
            if isinstance(row.get("room"), str) or not self.located[place]:
                names[rooms[place] if isinstance(row.get("room"), str) else place_name(row)] = None
                continue
            near = np.hypot(*(self.positions_m[spots] - self.positions_m[place]).T) < APART_M
            if not (near & (self.floors[spots] == self.floors[place])).any():
                spots.append(place)
                floor = f", {area}" * any(name in row for name in FLOOR_NAMES)
                names[f"(x {row['x']:z.{decimals}f}, y {row['y']:z.{decimals}f}{floor})"] = None
        return list(names)

    def truth(self, survey: Survey) -> "Truth":
        """Where the survey's scans really were, in this model's numbers."""

        def numbers(names: tuple[str, ...], of_places: np.ndarray) -> np.ndarray:
            own = [name for name in names if name in self.table]
            both = np.concatenate([self.table[own], survey.labels.reindex(columns=own)])
            groups = group_numbers(pd.DataFrame(both, columns=own), own)
            lookup = np.full(groups.max() + 1, -1)
            lookup[groups[: len(self)]] = of_places
            return lookup[groups[len(self) :]]

        metres = self.frame.to_metres(survey.coordinates()).astype(np.float32)
        return Truth(numbers(LABEL_NAMES, self.labels), numbers(FLOOR_NAMES, self.floors), metres)

    def answers(self, outputs: Mapping[str, np.ndarray]) -> pd.DataFrame:
        """A row per scan of the decoder's outputs: `fields`, then confidence, radius and any status."""
        place = outputs["place"]
        answers = self.table.iloc[place].reset_index(drop=True)
        known = np.where(self.has_position[place], 1.0, np.nan)
        if "x" in answers:
            answers[["x", "y"]] = self.frame.from_metres(outputs["position"]) * known[:, None]
        status = {"status": np.where(outputs["ok"], "ok", "unknown")} if "ok" in outputs else {}
        return answers[self.fields].assign(
            confidence=outputs["confidence"].astype(float), radius_m=outputs["radius_m"] * known, **status
        )

    def to_json(self) -> dict[str, Any]:
        table = self.table.assign(label=self.labels, level=self.floors).astype(object)
        return {"places": table.where(table.notna(), None).to_dict("list"), "frame": asdict(self.frame)}

    @classmethod
    def from_json(cls, content: Mapping[str, Any]) -> Self:
        columns = {
            name: pd.Series(values, dtype="str" if name in NAMES else float)
            for name, values in content["places"].items()
            if name in ANSWER_ORDER
        }
        frame = content["frame"]
        return cls(pd.DataFrame(columns), Frame(tuple(frame["origin"]), tuple(frame["metres_per_unit"])))


@dataclass(frozen=True, eq=False)
class Truth:
    """Per scan: (scans,) `label` and `floor` numbers, −1 if the model lacks them; (scans, 2) `position_m`."""

    label: np.ndarray
    floor: np.ndarray
    position_m: np.ndarray

    def take(self, rows: np.ndarray | slice) -> "Truth":
        return Truth(self.label[rows], self.floor[rows], self.position_m[rows])

    def errors_m(self, positions_m: np.ndarray) -> np.ndarray:
        """(scans,) planar errors, NaN for scans without coordinates."""
        return np.linalg.norm(positions_m - self.position_m, axis=1)


def place_name(place: Mapping[str, Any], with_floor: bool = True) -> str:
    """A place in words, such as "kitchen (floor 2)"."""

    def told(name: str) -> bool:
        return isinstance(place.get(name), str)

    own = " / ".join(place[name] for name in ("room", "point") if told(name))
    floor = ", ".join(f"{name} {place[name]}" for name in FLOOR_NAMES if told(name))
    if own and floor and with_floor:
        return f"{own} ({floor})"
    return own or floor or "the surveyed area"


def area_names(labels: pd.DataFrame, name: str | None = None, among: pd.DataFrame | None = None) -> pd.Series:
    """(rows,) what every message calls each row's room: its name, with its floor if two rooms have that name.

    Args:
        name: The label to name. By default the room, or else the floor, the building or the point.
        among: Other rows whose names count too.
    """
    name = name or next((each for each in ("room", "floor", "building", "point") if each in labels), "room")
    parts = list(LABEL_NAMES[: LABEL_NAMES.index(name) + 1])
    own = labels.reindex(columns=parts).astype(object)
    known = own if among is None else pd.concat([own, among.reindex(columns=parts).astype(object)])
    known = known.drop_duplicates().dropna(subset=name).dropna(axis="columns", how="all")
    names = own[name].copy()
    distinct = known.dropna().reindex(columns=[name])[name]
    in_full = own[name].isin(distinct[distinct.duplicated()]) | (own[name].notna() & (name in FLOOR_NAMES))
    names[in_full] = list(map(place_name, own[in_full].to_dict("records")))
    return names
