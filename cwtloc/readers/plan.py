"""The plan: how a file is read. `cwtloc inspect` shows it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

WIDE, LONG = "a row per scan", "a row per reading"
OF_READINGS = ("bssid", "receiver", "rssi", "ssid", "kind", "age")  # roles that need a row per reading
PLACES = frozenset({"room", "point", "x", "y", "longitude", "latitude"})
ScanRule = Literal["entry", "number", "time", "pause", "window"]
SCAN_RULES: dict[ScanRule, str] = {
    "entry": "each of the file's entries",
    "number": "the rows that share a scan number and their labels",
    "time": "the rows that share a time and their labels",
    "pause": "the rows up to a pause or a new label, or until the same access points come again",
    "window": "the mean of one device's packets in {:g} s",
}


class Role(NamedTuple):
    """What a column holds, and whether an `option`, the `format`, its `name` or its `values` said so."""

    column: str
    role: str
    by: str = ""


@dataclass(frozen=True)
class Plan:
    """A format states what it knows, and sniffing fills in the rest.

    Attributes:
        scans: What makes a scan, as in `SCAN_RULES`. The rule `window` has a length, `window_s`.
        columns: One for each of the table's.
        units: Of any of the roles `rssi`, `x`, `y`, `time` and `age`.
        unheard: The values that stand for an unheard AP, as an empty cell does.
        rooms_from: What names the room, if no column does: as for `--rooms-from`.
    """

    format: str
    encoding: str | None = None
    header_row: int | None = None
    layout: str | None = None
    scans: ScanRule | None = None
    window_s: float | None = None
    columns: tuple[Role, ...] = ()
    units: Mapping[str, str] = field(default_factory=dict)
    unheard: tuple[float, ...] = ()
    rooms_from: str | None = None

    def named(self, role: str) -> list[str]:
        """The names of the columns that have the role."""
        return [each.column or "(no name)" for each in self.columns if each.role == role]
