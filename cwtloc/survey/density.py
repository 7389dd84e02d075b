"""A sparser survey, to learn how much surveying a method needs."""

from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field, InstanceOf

from cwtloc.checks import checked
from cwtloc.errors import UserError
from cwtloc.survey.survey import Survey
from cwtloc.survey.tasks import classes_of

Kept = Annotated[float, Field(gt=0, le=1)]


@checked
def sparser(survey: InstanceOf[Survey], task: str, keep_points: Kept, keep_scans: Kept, seed: int) -> Survey:
    """A random share of each room's or floor's points, and a share of the scans at each point that is left.

    No room, floor or point is emptied. For one seed, a smaller share is a part of a larger one.
    """
    if keep_points == keep_scans == 1:
        return survey
    spots, classes, rng = survey.spots(), classes_of(survey, task), np.random.default_rng(seed)
    class_of_spot = pd.Series(classes).groupby(spots).first().to_numpy()
    if keep_points < 1 and len(class_of_spot) == classes.max() + 1:
        raise UserError(f"keep_points would remove whole {task}s here: use keep_scans, or task=position.")
    if keep_scans < 1 and np.bincount(spots).max() == 1:
        raise UserError("keep_scans has no effect, since each scan has a position of its own: use keep_points.")
    return survey.take(_share_of_each(class_of_spot, keep_points, rng)[spots] & _share_of_each(spots, keep_scans, rng))


def _share_of_each(groups: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    draws = pd.Series(rng.random(len(groups))).groupby(groups)
    return (draws.rank(method="first") <= np.maximum(1, np.round(share * draws.transform("size")))).to_numpy()
