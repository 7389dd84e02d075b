"""Judging a device's next fresh scan against the place that the owner gave."""

import math
import time
from dataclasses import dataclass, field
from typing import Any

from cwtloc.server.live.answers import Answer
from cwtloc.survey.places import place_name

LASTS_S = 150  # a throttled phone scans within two minutes


@dataclass(frozen=True)
class PendingCheck:
    truth: dict[str, Any]
    began: float = field(default_factory=time.time)

    @property
    def lapsed(self) -> bool:
        return time.time() > self.began + LASTS_S

    def judge(self, answer: Answer, metres: tuple[float, float] | None) -> tuple[bool, str]:
        """Whether the answer is right in all that both it and the truth tell, and what it said."""
        truth = self.truth
        if answer.status != "ok":
            return False, "It said unknown."
        floors = [getattr(answer, name) in (None, truth[name]) for name in ("floor", "building") if name in truth]
        verdicts, said = [], []
        if "room" in truth:
            verdicts.append((answer.room or "").lower() == truth["room"])
        if "room" in truth or not all(floors):
            said.append(f"It said {place_name(vars(answer))}.")
        if "x" in truth and metres and answer.radius_m is not None:
            error_m = math.dist(metres, (truth["x"], truth["y"]))
            verdicts.append(error_m <= answer.radius_m)
            said.append(f"It was {error_m:.1f} m off, with a radius of {answer.radius_m:.1f} m.")
        return bool(verdicts) and all(verdicts + floors), " ".join(said) or "It gave no position."
