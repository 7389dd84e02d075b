"""What a user can say about how to read a file, and what the reader says back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Self

from cwtloc.errors import UserError
from cwtloc.identifiers import canonical_identifier

ROLES = (
    *("room", "point", "x", "y", "longitude", "latitude", "floor", "building", "device", "time", "visit"),
    *("scan", "bssid", "rssi", "age", "ap", "ignore"),
)


@dataclass(frozen=True)
class ReadOptions:
    """How to read.

    Attributes:
        columns: Column names, in lower case, to their roles.
        exclude: Names or shell patterns of APs to leave out.
        known_access_points: A model's APs. Columns with these names hold readings, however few.
    """

    columns: Mapping[str, str] = field(default_factory=dict)
    exclude: Sequence[str] = ()
    bluetooth: bool = False
    encoding: str = "utf-8-sig"
    known_access_points: frozenset[str] = frozenset()

    @classmethod
    def parse(cls, columns: Sequence[str], exclude: Sequence[str], bluetooth: bool, encoding: str) -> Self:
        """From the command line, where each column is `NAME=ROLE`."""
        roles = {}
        for pair in columns:
            name, _, role = (part.strip().lower() for part in pair.rpartition("="))
            if role not in ROLES or "=" not in pair:
                raise UserError(
                    f"Cannot use the column option {pair!r}: write NAME=ROLE, with a role from {', '.join(ROLES)}."
                )
            roles[name] = role
        try:
            "".encode(encoding)
        except LookupError as error:
            raise UserError(f"There is no encoding called {encoding!r}: try cp1252 or utf-16.") from error
        return cls(roles, tuple(exclude), bluetooth, encoding)

    def excludes(self, name: str) -> bool:
        name = name.lower()
        for pattern in self.exclude:
            if name == canonical_identifier(pattern).lower():
                return True
            if fnmatchcase(name, pattern.lower()) or fnmatchcase(name, pattern.lower().replace("-", ":")):
                return True
        return False
