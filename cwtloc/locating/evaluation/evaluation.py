"""A model's answers for a labelled survey."""

from dataclasses import dataclass, field

import pandas as pd

from cwtloc.locating.evaluation.scores import score
from cwtloc.survey.places import Places
from cwtloc.survey.survey import Survey


@dataclass(frozen=True, eq=False)
class Evaluation:
    """`table` has a prediction for each scan of `survey`. `gone` maps lost APs to the areas that relied on them.

    Where the survey has times, `tracked` has such a table for each way of tracking.
    """

    survey: Survey
    places: Places
    table: pd.DataFrame
    gone: dict[str, list[str]]
    tracked: dict[str, pd.DataFrame] = field(default_factory=dict)

    def metrics(self) -> dict[str, float]:
        """Scan by scan, and then those of tracking with its way as a prefix."""
        ways = {f"{way}_{name}": value for way, table in self.tracked.items() for name, value in score(table).items()}
        return score(self.table, counts=True) | ways

    def by_way(self) -> dict[str, pd.DataFrame]:
        """All the tables, under names for a person."""
        return {"scan by scan": self.table} | {way.replace("_", " "): table for way, table in self.tracked.items()}
