"""What a user can say about how to read a file. docs/survey-files.md describes each option."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import Any, Literal, Self, TypedDict

from cwtloc.errors import UserError
from cwtloc.survey.identifiers import canonical_identifier, split_mac
from cwtloc.survey.scan import TO_DBM, is_number
from cwtloc.survey.units import DEGREES, parse_unit

ROLES = (
    *("room", "point", "x", "y", "longitude", "latitude", "floor", "building", "device", "time", "visit"),
    *("scan", "bssid", "receiver", "rssi", "age", "ap", "ignore"),
)
USER_OPTIONS = (
    *("columns", "exclude", "bluetooth", "encoding", "unit", "strengths"),
    *("sheet", "no_header", "rooms_from", "gps", "dates", "window", "receivers_from"),
)
CHOICES = {
    "strengths": tuple(TO_DBM),
    "rooms_from": ("files", "folders", "sheets"),
    "receivers_from": ("files", "folders", "sheets"),
    "dates": ("day-first", "month-first"),
}
UNNAMED = "column "  # and its number, in a table without a header


def column_option(column: str, role: str) -> str:
    """The option that gives a column a role, as a user would type it."""
    return f"--column {shlex.quote(f'{column.removeprefix(UNNAMED)}={role}')}"


class ReadingKeywords(TypedDict, total=False):
    """The keywords that say how to read a file. docs/survey-files.md explains each."""

    columns: Mapping[str, str]
    exclude: str | Sequence[str]
    bluetooth: bool
    unit: str | float
    strengths: Literal["percent", "nmcli", "unsigned"]
    rooms_from: Literal["files", "folders", "sheets"]
    receivers_from: Literal["files", "folders", "sheets"]
    sheet: str | Sequence[str]
    no_header: bool
    gps: bool
    window: float
    dates: Literal["day-first", "month-first"]
    encoding: str


@dataclass(frozen=True)
class ReadOptions:
    """How to read.

    Attributes:
        columns: Column names, in lower case, to their roles.
        exclude: Names or shell patterns of APs to leave out.
        known_access_points: A model's APs. Columns with these names hold readings, however few.
        known_rooms: A model's rooms.
        remembered: The options and column names that a model gave. They hold only for files that need them.
        matched: Those of `exclude` that have matched an AP so far.
    """

    columns: Mapping[str, str] = field(default_factory=dict)
    exclude: Sequence[str] = ()
    bluetooth: bool = False
    encoding: str | None = None
    unit: str | None = None
    strengths: str | None = None
    sheet: Sequence[str] = ()
    no_header: bool = False
    rooms_from: str | None = None
    gps: bool = False
    dates: str | None = None
    window: float | None = None
    receivers_from: str | None = None
    known_access_points: frozenset[str] = frozenset()
    known_rooms: frozenset[str] = frozenset()
    remembered: frozenset[str] = frozenset()
    matched: set[str] = field(default_factory=set, compare=False)

    @classmethod
    def parse(cls, **given: Any) -> Self:
        """From a user's options, checked."""
        if unknown := given.keys() - set(USER_OPTIONS):
            raise UserError(f"There is no reading option {min(unknown)!r}: choose among {', '.join(USER_OPTIONS)}.")
        given = {name: value for name, value in given.items() if value is not None}
        for name in given.keys() & CHOICES:
            if given[name] not in CHOICES[name]:
                raise UserError(f"{name} is {given[name]!r}: choose one of {', '.join(CHOICES[name])}.")
        for name in given.keys() & {"exclude", "sheet"}:
            given[name] = tuple(map(str, [given[name]] if isinstance(given[name], str | int) else given[name]))
        columns = {
            str(name).strip().lower(): str(role).strip().lower() for name, role in given.pop("columns", {}).items()
        }
        for name, role in columns.items():
            if role not in ROLES:
                raise UserError(
                    f"Cannot use the column '{name}={role}': write NAME=ROLE, with a role from {', '.join(ROLES)}."
                )
        if "unit" in given:
            given["unit"] = str(given["unit"]).strip().lower()
            if given["unit"] != DEGREES:
                parse_unit(given["unit"])
        if "window" in given and not (is_number(given["window"]) and given["window"] > 0):
            raise UserError(f"window is {given['window']!r}: give a number of seconds, such as 5.")
        try:
            "".encode(given.get("encoding", "ascii"))
        except LookupError as error:
            raise UserError(f"There is no encoding called {given['encoding']!r}: try cp1251 or gbk.") from error
        return cls(columns, **given)

    def given(self) -> dict[str, Any]:
        """The options that were set, as `parse` takes them."""
        return {name: value for name in USER_OPTIONS if (value := getattr(self, name))}

    def for_model(self, remembered: Mapping[str, Any], access_points: Sequence[str], rooms: Sequence[str]) -> Self:
        """These options, and a model's where these are silent."""
        own, theirs = self.given(), self.parse(**remembered).given()
        taken = set(self.columns.values()) - {"ap", "ignore"}
        columns = {name: role for name, role in theirs.pop("columns", {}).items() if role not in taken}
        lists: dict[str, Any] = {
            "columns": columns | dict(self.columns),
            "exclude": (*theirs.get("exclude", ()), *self.exclude),
        }
        return replace(
            self,
            **(theirs | own | lists),
            known_access_points=frozenset(access_points),
            known_rooms=frozenset(rooms),
            remembered=frozenset((theirs.keys() - own.keys()) | (columns.keys() - self.columns.keys())),
        )

    def told(self, name: str) -> Any:
        """An option as the user gave it, or None if only a model remembers it."""
        return None if name in self.remembered else getattr(self, name)

    @property
    def has_model(self) -> bool:
        return bool(self.known_access_points)

    def role_of(self, column: str) -> str | None:
        """The role that the user gave a column."""
        return self.columns.get(column.lower()) or self.columns.get(column.lower().removeprefix(UNNAMED))

    def excludes(self, name: str) -> bool:
        """By the name, or by the MAC or the SSID within it."""
        parts = {part.lower() for part in (name, *(split_mac(name) or ())) if part} if self.exclude else ()
        matching = {
            pattern
            for pattern in self.exclude
            for part in parts
            if part == canonical_identifier(pattern).lower()
            or fnmatchcase(part, pattern.lower())
            or fnmatchcase(part, pattern.lower().replace("-", ":"))
        }
        self.matched.update(matching)
        return bool(matching)
