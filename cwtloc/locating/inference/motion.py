"""How people move on a site, as its survey's walks show."""

import numpy as np
from pydantic import BaseModel

from cwtloc.survey.survey import STEP_LABELS, Survey


class Motion(BaseModel, frozen=True):
    """The defaults are for a survey without walks.

    Attributes:
        pace_m_per_s: The usual speed.
        course_s: How long a walker keeps a course.
        lag_s: How far answers trail a walker, because scans list what was heard a while ago.
        usual_age_s: The mean age of a scan's readings, which `lag_s` includes.
        stride: Turns a log's steps into metres on the plan, as a complex factor: its size is the stride, and
            its angle the plan's turn from north. None if no walk told.
        mirrored: The plan's y runs the other way, as a picture's does.
    """

    pace_m_per_s: float = 0.3
    course_s: float = 20.0
    lag_s: float = 0.0
    usual_age_s: float = 0.0
    stride: tuple[float, float] | None = None
    mirrored: bool = False

    def walked_m(self, survey: Survey) -> np.ndarray:
        """(scans,) where each scan's steps have led on the plan, as x + i·y from anywhere. NaN if unknown."""
        if self.stride is None:
            return np.full(len(survey), np.nan, complex)
        steps = steps_of(survey)
        return complex(*self.stride) * (steps.conj() if self.mirrored else steps)


def steps_of(survey: Survey) -> np.ndarray:
    return survey.labels.reindex(columns=list(STEP_LABELS)).to_numpy(float) @ [1, 1j]
