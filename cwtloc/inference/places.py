"""The places that a model chooses among, and its outputs in the survey's own terms."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from cwtloc.survey.frame import Frame
from cwtloc.survey.survey import group_numbers

NAMES = ("room", "point", "floor", "building")
ANSWER_ORDER = ("room", "point", "x", "y", "floor", "building")


@dataclass(frozen=True, eq=False)
class Places:
    """`table` has a row per class, with any of `NAMES`, and `x` and `y` in the survey's units."""

    table: pd.DataFrame
    frame: Frame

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
    def levels(self) -> np.ndarray:
        """(places,) a number per floor of each building."""
        return group_numbers(self.table, ["building", "floor"])

    @cached_property
    def labels(self) -> np.ndarray:
        """(places,) a number per finest named thing: point, room, or else floor."""
        return group_numbers(self.table, ["building", "floor", "room", "point"])

    @cached_property
    def has_position(self) -> np.ndarray:
        """(places,) false in a room where no scan had coordinates."""
        return np.isin(self.labels, self.labels[~np.isnan(self.positions_m[:, 0])])

    def answers(self, outputs: Mapping[str, np.ndarray]) -> pd.DataFrame:
        """A row per scan of the decoder's outputs: `fields`, then confidence and radius."""
        place = outputs["place"]
        answers = self.table.iloc[place].reset_index(drop=True)
        known = np.where(self.has_position[place], 1.0, np.nan)
        if "x" in answers:
            answers[["x", "y"]] = self.frame.from_metres(outputs["position"]) * known[:, None]
        return answers[self.fields].assign(
            confidence=outputs["confidence"].astype(float), radius_m=outputs["radius_m"] * known
        )

    def to_json(self) -> dict[str, Any]:
        table = self.table.assign(label=self.labels, level=self.levels).astype(object)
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


def place_name(place: Mapping[str, Any], with_level: bool = True) -> str:
    """A place in words, such as "kitchen (floor 2)"."""

    def told(name: str) -> bool:
        return isinstance(place.get(name), str)

    own = " / ".join(place[name] for name in ("room", "point") if told(name))
    level = ", ".join(f"{name} {place[name]}" for name in ("building", "floor") if told(name))
    if own and level and with_level:
        return f"{own} ({level})"
    return own or level or "the surveyed area"
