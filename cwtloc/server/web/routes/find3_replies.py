"""The bodies and replies of FIND3's protocol."""

from typing import Any, Self

from pydantic import BaseModel, Field

from cwtloc.server.live.answers import Answer
from cwtloc.server.web.routes.bodies import Reply

_IF_SUCCESSFUL = "Missing if `success` is false."


class Guess(BaseModel):
    location: str
    probability: float


class Prediction(BaseModel):
    name: str = "cwtloc"
    locations: list[str]
    probabilities: list[float]


class Analysis(BaseModel):
    guesses: list[Guess]
    location_names: dict[str, str]
    predictions: list[Prediction]
    is_unknown: bool | None = None

    @classmethod
    def of(cls, answer: Answer) -> Self:
        guesses = [Guess(**guess) for guess in answer.guesses]
        names = {str(number): guess.location for number, guess in enumerate(guesses)}
        prediction = Prediction(locations=list(names), probabilities=[guess.probability for guess in guesses])
        unknown = answer.status == "unknown" or None
        return cls(guesses=guesses, location_names=names, predictions=[prediction], is_unknown=unknown)


class Find3Scan(BaseModel, extra="forbid"):
    """A scan without `f`, `d` or `s` is refused."""

    f: str = Field("", description="The family.")
    s: dict[str, dict[str, float]] = Field({}, description="By kind, such as `wifi`: each identifier's dBm.")
    t: int = Field(0, description="Unix milliseconds; the server's time if 0.")
    l: str = Field("", description="The room, to learn from the scan.")  # noqa: E741
    gps: dict[str, Any] = Field({}, description="Ignored.")
    place: dict[str, Any] = Field({}, description="In a download: x, y, floor and building.")
    # Last, because openapi-python-client's code has a variable of this name.
    d: str = Field("", description="The device.")


class LabelledScans(Reply):
    data: list[Find3Scan] = Field([])


class Classified(Reply):
    analysis: Analysis | None = Field(None, description=_IF_SUCCESSFUL)


class Located(Classified):
    sensors: dict[str, Any] = Field({}, description=_IF_SUCCESSFUL)


class Gps(BaseModel):
    lat: float = -1
    lon: float = -1


class Basic(BaseModel):
    loc: str
    prob: float
    seen: int
    gps: Gps


class LocatedBasic(Reply):
    data: Basic | None = Field(None, description=_IF_SUCCESSFUL)


class DeviceGuess(BaseModel):
    device: str
    sensors: dict[str, Any]
    prediction: Guess


class Locations(Reply):
    locations: list[DeviceGuess] = Field([])


class Presence(BaseModel):
    device: str
    timestamp: str
    probability: float
    randomized: bool
    num_scanners: int
    active_mins: int
    first_seen: str


class Gathering(BaseModel):
    location: str
    gps: Gps
    total: int
    devices: list[Presence]


class Gatherings(Reply):
    locations: list[Gathering] = Field([])


class Devices(Reply):
    devices: list[str] = Field([])
