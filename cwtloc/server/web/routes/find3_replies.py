"""The replies of FIND3's protocol."""

from typing import Any, Self

from pydantic import BaseModel

from cwtloc.server.live.answers import Answer
from cwtloc.server.web.routes.bodies import Reply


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
    is_unknown: bool | None

    @classmethod
    def of(cls, answer: Answer) -> Self:
        guesses = [Guess(**guess) for guess in answer.guesses]
        names = {str(number): guess.location for number, guess in enumerate(guesses)}
        prediction = Prediction(locations=list(names), probabilities=[guess.probability for guess in guesses])
        unknown = answer.status == "unknown" or None
        return cls(guesses=guesses, location_names=names, predictions=[prediction], is_unknown=unknown)


class Classified(Reply):
    analysis: Analysis


class Located(Classified):
    sensors: dict[str, Any]


class Gps(BaseModel):
    lat: float = -1
    lon: float = -1


class Basic(BaseModel):
    loc: str
    prob: float
    seen: int
    gps: Gps


class LocatedBasic(Reply):
    data: Basic


class DeviceLocation(BaseModel):
    device: str
    sensors: dict[str, Any]
    prediction: Guess


class Locations(Reply):
    locations: list[DeviceLocation]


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
    locations: list[Gathering]


class Devices(Reply):
    devices: list[str]
