"""An imported model's spellings and unit, which the models that follow it keep. Scans are stored in metres."""

from typing import Self

import numpy as np
from pydantic import BaseModel

from cwtloc.locating.inference.locator import Locator
from cwtloc.survey.frame import Frame

SITE_DEGREES = 0.05


class Terms(BaseModel, frozen=True):
    """With degrees, metres count from `origin`."""

    rooms: dict[str, str] = {}
    degrees: bool = False
    origin: tuple[float, float] = (0, 0)
    metres_per_unit: tuple[float, float] = (1, 1)

    @classmethod
    def read(cls, stored: str | None) -> Self:
        return cls.model_validate_json(stored or "{}")

    def with_model(self, locator: Locator) -> Self:
        """The origin of degrees stays, since stored scans count from it."""
        rooms, frame = self.rooms | {room.lower(): room for room in locator.rooms}, locator.places.frame
        degrees = locator.metadata.degrees
        if "x" not in locator.places.fields or (degrees and self.degrees):
            return self.model_copy(update={"rooms": rooms})
        origin = frame.origin if degrees else (0, 0)
        return type(self)(rooms=rooms, degrees=degrees, origin=origin, metres_per_unit=frame.metres_per_unit)

    def to_metres(self, x: float, y: float) -> tuple[float, float]:
        return (x - self.origin[0]) * self.metres_per_unit[0], (y - self.origin[1]) * self.metres_per_unit[1]

    def to_unit(self, x: float, y: float) -> tuple[float, float]:
        return x / self.metres_per_unit[0] + self.origin[0], y / self.metres_per_unit[1] + self.origin[1]

    def from_metres(self, metres: np.ndarray) -> np.ndarray:
        """(scans, 2). A script that sent longitude and latitude in place of metres is taken at its word."""
        are_degrees = self.degrees and max(map(abs, self.origin)) > 1
        as_sent = are_degrees & (np.abs(metres - self.origin) < SITE_DEGREES).all(axis=1, keepdims=True)
        return np.where(as_sent, metres, Frame(self.origin, self.metres_per_unit).from_metres(metres))


def spellings_of(locator: Locator) -> dict[str, str]:
    """Stored APs' names are in lower case, and an imported model's may not be."""
    return {name.lower(): name for name in locator.access_points}
