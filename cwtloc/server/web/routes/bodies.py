"""What the requests and replies of cwtloc's own routes share."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from cwtloc.server.inputs.intake import check_text, cleaned_place
from cwtloc.server.settings import Refusal
from cwtloc.server.storage.plans import Floor
from cwtloc.text import printable, quoted

Metres = Annotated[float, Field(strict=True, ge=-1e8, le=1e8)]
Whole = Annotated[int, Field(ge=0, lt=2**63)]


class OfFamily(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)

    family: str


class OfDevice(OfFamily):
    device: str


class OfFloor(OfFamily):
    building: str = ""
    floor: str = ""

    @property
    def key(self) -> Floor:
        return floor_key(self.building, self.floor)


def floor_key(building: str | None, floor: str | None) -> Floor:
    return check_text((building or "").strip(), "building"), check_text((floor or "").strip(), "floor")


class Place(BaseModel):
    room: str | None = None
    x: Metres | None = Field(None, description="Metres, in any frame that the family keeps to.")
    y: Metres | None = None
    floor: str | None = None
    building: str | None = None

    def label(self) -> dict[str, Any]:
        place = cleaned_place(self.model_dump(include=set(Place.model_fields)))
        if "room" not in place and "x" not in place:
            raise Refusal("A label needs a room, or x and y.")
        return place


class Reply(BaseModel):
    success: bool = True
    message: str = "ok"


_FAULTS = {
    "missing": "is missing",
    "extra_forbidden": "is not something that this takes: check its spelling",
    "greater_than": "must be more than {gt:g}",
    "greater_than_equal": "must be at least {ge:g}",
    "less_than": "must be less than {lt:g}",
    "less_than_equal": "must be at most {le:g}",
    "literal_error": "must be {expected}",
    "json_invalid": "is not JSON",
}
_KINDS = {"int": "a whole number", "float": "a number", "finite": "a number", "string": "text", "bool": "true or false"}
_KINDS |= dict.fromkeys(("dict", "model"), "a JSON object") | dict.fromkeys(("list", "tuple"), "a list")


def in_words(error: dict[str, Any]) -> str:
    """One of pydantic's errors, as a sentence."""
    names = [
        str(name) for name in error["loc"][1:] if error["type"] != "json_invalid" and "constrained" not in str(name)
    ]
    kind = _KINDS.get(error["type"].partition("_")[0])
    fault = _FAULTS.get(error["type"], f"must be {kind}" if kind else "has the wrong form")
    return f"{quoted(printable('.'.join(names))) if names else 'The body'} {fault.format(**error.get('ctx', {}))}."
