"""How a model did on training scans that it was fitted without, and the estimate that this gives."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cwtloc.locating.evaluation.intervals import mean_interval, share_interval
from cwtloc.locating.evaluation.predictions import hits, true_labels
from cwtloc.locating.evaluation.rooms import room_names, room_scores
from cwtloc.locating.evaluation.scores import most_confused, score
from cwtloc.locating.inference.metadata import Confusion, Estimate
from cwtloc.survey.places import NAMES, Places, area_names

REVISITED_SHARE = 0.8  # of held-out scans on surveyed points, beyond which they say nothing of the space between


@dataclass(frozen=True, eq=False)
class HeldOut:
    """The other attributes are as in `Estimate`.

    Attributes:
        predictions: Also with each scan's `weight` and `group`, as a `Fold` has them.
    """

    predictions: pd.DataFrame
    how: str
    optimistic: bool
    on_surveyed_points: bool
    rough: bool = False

    def weighted(self) -> pd.DataFrame:
        """Each prediction as many times as it counts."""
        return self.predictions.loc[self.predictions.index.repeat(self.predictions["weight"])].reset_index(drop=True)

    def estimate(self, places: Places) -> Estimate:
        table = self.predictions
        rooms = room_scores(table, places)
        tested = [room for room in rooms if room.recall is not None]
        metrics = score(self.weighted())
        metrics |= {"mean_room_accuracy": float(np.mean([room.recall or 0 for room in tested]))} if tested else {}
        return Estimate(
            how=self.how,
            optimistic=self.optimistic,
            rough=self.rough,
            scans=len(table),
            metrics=metrics,
            intervals=self._intervals(places),
            rooms=rooms,
            room_recall={room.room: room.recall or 0 for room in tested},
            confusions=[Confusion(**cell) for cell in most_confused(table)],
            untested=[room.room for room in rooms if room.recall is None] if rooms else self._untested_floors(places),
            on_surveyed_points=self.on_surveyed_points,
        )

    def _intervals(self, places: Places) -> dict[str, tuple[float, float]]:
        table = self.predictions
        weights, groups = table["weight"], table["group"]
        found = {f"{name}_accuracy": share_interval(hits(table, name), weights, groups) for name in NAMES}
        if "true_room" in table:
            rooms = room_names(table, places)["true"]
            evenly = (1 / rooms.groupby(rooms).transform("size")).reindex(table.index)
            found["mean_room_accuracy"] = share_interval(hits(table, "room"), evenly, groups)
        if "error_m" in table:
            found["mean_error_m"] = mean_interval(table["error_m"], weights, groups)
        return {name: interval for name, interval in found.items() if interval}

    def _untested_floors(self, places: Places) -> list[str]:
        return sorted(set(area_names(places.table).dropna()) - set(area_names(true_labels(self.predictions))))
