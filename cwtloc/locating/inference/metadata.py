"""What a model file says about itself. docs/model-file.md describes each entry."""

from typing import Any

from pydantic import BaseModel

from cwtloc.locating.inference.familiarity import Familiarity
from cwtloc.locating.inference.motion import Motion
from cwtloc.survey.walkable import Walkable


class Confusion(BaseModel, frozen=True):
    true: str
    predicted: str
    scans: int
    share: float


class RoomScore(BaseModel, frozen=True):
    """`recall` is the share of its scans that were right, and `taken_for` has the shares of the others."""

    room: str
    scans: int = 0
    recall: float | None = None
    taken_for: dict[str, float] = {}


class Estimate(BaseModel, frozen=True):
    """How the model did on held-out training scans. `how` says how they were chosen.

    Attributes:
        intervals: 95% intervals of some `metrics`.
        rough: It rests on one fold, as `--quick`'s does.
        untested: Rooms, or else floors, that none of those scans was in.
        on_surveyed_points: They stood where training scans stood, which flatters a position's error.
    """

    how: str
    optimistic: bool
    scans: int
    metrics: dict[str, float]
    room_recall: dict[str, float]
    confusions: list[Confusion]
    untested: list[str] = []
    on_surveyed_points: bool = False
    intervals: dict[str, tuple[float, float]] = {}
    rooms: list[RoomScore] = []
    rough: bool = False


class Metadata(BaseModel, frozen=True):
    """The entries with defaults are those that format 1 lacks."""

    format_version: int
    cwtloc_version: str
    task: str
    access_points: list[str]
    places: dict[str, list[Any]]
    frame: dict[str, tuple[float, float]]
    degrees: bool
    simulated: bool
    scans: int
    familiarity: Familiarity
    relied_on: list[list[int]]
    estimate: Estimate | None
    bluetooth: bool
    estimators: dict[str, float] = {}
    skipped: dict[str, str] = {}
    max_age_s: float | None = None
    motion: Motion = Motion()
    reading: dict[str, Any] = {}
    walkable: list[Walkable] = []
    scan_hashes: list[int] = []
