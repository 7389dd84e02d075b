"""JSON in any ordinary shape that holds BSSIDs and strengths, flattened to a table with a row per reading."""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import IO, Any

import numpy as np
import pandas as pd

from cwtloc.readers import limits, names
from cwtloc.readers.formats.documents import Documents
from cwtloc.readers.formats.find import is_dump, read_dump
from cwtloc.readers.formats.json_shapes import INNER_KEY, KEY, Fields, is_mac_value, regular
from cwtloc.readers.options import ReadOptions
from cwtloc.readers.plan import OF_READINGS, PLACES, Plan
from cwtloc.readers.rows import NoScansError, SurveyFile
from cwtloc.readers.table import Column, Table, cleaned
from cwtloc.survey.identifiers import canonical_identifier, split_mac
from cwtloc.survey.scan import is_number

DEEPEST = 20
_STRENGTHS = ("rssi", names.LEVEL)
_WORD = re.compile(r"(?!scan|sample|fp)[^\W\d]\D*\d{0,3}\D*", re.IGNORECASE)
_OF_AN_AP = set(OF_READINGS) - {"receiver"}
_TIMES = {"time", "date"}


@dataclass
class _Record:
    """A line of the file or an item of a list: one scan, unless its readings say which scans they belong to.

    Attributes:
        lists: The keys under which it has readings, or an empty place for them.
    """

    line: int
    fields: Fields
    readings: list[Fields] = field(default_factory=list)
    lists: set[str] = field(default_factory=set)
    is_one_scan: bool = True


def read_json(file: IO[str], source: str, options: ReadOptions) -> list[Table | SurveyFile]:
    """`cwtloc record` may have added its own lines to a dump, so each run of either kind is read by itself."""
    documents, parts = Documents(file.read(), source), list[Table | SurveyFile]()
    for are_dumped, found in itertools.groupby(documents, lambda numbered: is_dump(numbered[1])):
        parts += (read_dump if are_dumped else _tables)(found, documents, options)
    notes = documents.notes()
    if not parts:
        raise NoScansError(
            f"{source} holds no signal strengths: it needs objects with a BSSID and an RSSI, which you can name "
            "with --column NAME=bssid --column NAME=rssi, or maps from BSSID to dBm."
        )
    return [parts[0].noting(*notes), *parts[1:]]


def read_whereami(file: IO[str], source: str, options: ReadOptions) -> list[Table | SurveyFile]:
    """A file for each room, with maps from SSID and MAC to percent."""
    facts = {"format": "whereami's scans", "rooms_from": "files", "units": {"rssi": "percent"}}
    return [part.stating(**facts) if isinstance(part, Table) else part for part in read_json(file, source, options)]


def _tables(found: Iterable[tuple[int, Any]], documents: Documents, options: ReadOptions) -> list[Table]:
    """One, or none if there are no readings."""
    finder = _Finder(source := documents.source, options)
    loose = _Record(1, {})  # for readings that stand one to a line
    finder.add_items(found, loose)
    known = {key for record in finder.records if record.readings for key in record.lists}
    if not (records := [record for record in (*finder.records, loose) if record.readings or record.lists & known]):
        return []
    table = _table(records, source, finder.role)
    is_placed = any(finder.role(column.name) in PLACES and any(column.texts) for column in table.columns)
    return [table if is_placed else replace(table, roles=_roles_of_keys(table, len(records)))]


def _roles_of_keys(table: Table, scans: int) -> dict[str, str]:
    """Names under which scans were stored are rooms if they are words, as against times or serial numbers."""
    roles = {}
    for column in (column for column in table.columns if column.name in (KEY, INNER_KEY)):
        if all(re.search(r"(?i)floor|level|storey", key) for key in column.texts):
            roles["floor"] = column.name
        elif all(map(_WORD.fullmatch, column.texts)) and 1 < len(column.texts) <= max(20, scans / 2):
            roles["room"] = column.name
    return {name: role for role, name in roles.items()}


class _Finder:
    """Walks through JSON, and gathers its readings with the values that surround them."""

    def __init__(self, source: str, options: ReadOptions) -> None:
        self.records: list[_Record] = []
        self._source, self._options, self._readings = source, options, 0
        self.role = lru_cache(maxsize=4096)(lambda key: options.role_of(key) or names.role_of(key))

    def add_record(self, line: int, node: Any, outer: Fields, key: str = "", depth: int = 0) -> None:
        record = _Record(line, outer)
        if isinstance(node, dict):
            # A scan's own `mac` or `ssid` is the phone's, or that of the network that it joined.
            own = {name: value for name, value in self._leaves(node) if self.role(name) not in _OF_AN_AP}
            record.fields = outer | own
        self._search(node, record, key, depth)
        if record.readings or record.lists:
            self.records.append(record)

    def add_items(self, items: Iterable[tuple[int, Any]], record: _Record, key: str = "", depth: int = 0) -> None:
        """A list: its AP objects are readings of the record, and any other item is a record of its own."""
        found = []
        for line, item in items:
            if isinstance(item, dict) and not self._is_access_point(item):
                item = regular(item, self._is_access_point)
            if isinstance(item, dict) and self._is_access_point(item):
                found.append(dict(self._leaves(item)))
            elif isinstance(item, dict | list):
                self.add_record(line, item, record.fields, key, depth + 1)
                limits.check_size(self._source, scans=len(self.records))
        varying = {name for name in set().union(*found) if self._is_label(name) and _varies(found, name)}
        if self._is_one_scan(found, varying, record, key):
            # What differs between the APs of one scan, such as when each was heard, is no label.
            dropped = varying | {name for name in record.fields if self._is_label(name)}
            found = [{name: value for name, value in ap.items() if name not in dropped} for ap in found]
        else:
            record.is_one_scan = False
        self._add_readings(found, record, key)

    def _search(self, node: Any, record: _Record, key: str, depth: int) -> None:
        if depth > DEEPEST:
            return
        node = regular(node, self._is_access_point)
        if not node:
            record.lists.add(key)
        elif isinstance(node, list):
            self.add_items(((record.line, item) for item in node), record, key, depth)
        else:
            mapped = self._mapped(node, key)
            self._add_readings([values | {"bssid": name} for name, values in mapped.items()], record, key)
            for name, value in sorted(node.items(), key=lambda item: names.names_bluetooth(item[0])):
                if name not in mapped and isinstance(value, dict | list):
                    self._search(value, record, key if names.names_bluetooth(key) else name, depth + 1)

    def _add_readings(self, readings: list[Fields], record: _Record, key: str) -> None:
        if readings:
            record.readings += [ap | {"kind": key} for ap in readings] if names.names_bluetooth(key) else readings
            record.lists.add(key)
            self._readings += len(readings)
            limits.check_size(self._source, readings=self._readings)

    def _mapped(self, node: Fields, key: str) -> dict[str, Fields]:
        """The entries that go from an AP's identifier to its strength, or to an object that holds it."""
        are_readings = names.names_readings(key) and all(value is None or is_number(value) for value in node.values())
        mapped = {}
        for name, value in node.items():
            if isinstance(value, dict):
                if split_mac(name) and any(self.role(inner) in _STRENGTHS for inner in value):
                    mapped[name] = {inner: leaf for inner, leaf in self._leaves(value) if not self._is_label(inner)}
            elif isinstance(value, list):
                continue
            elif self.role(name) == "ap" or (
                self.role(name) is None
                and (
                    (are_readings and is_number(value) and value < 0)
                    or names.names_access_point(name)
                    or canonical_identifier(name) in self._options.known_access_points
                )
            ):
                mapped[name] = {"rssi": value}
        return mapped

    def _leaves(self, node: Fields, path: str = "", depth: int = 0) -> Iterator[tuple[str, Any]]:
        """The plain values in an object. `pose.x` is just `x`, but `accel.x` and `gps.lat` keep their paths."""
        mapped = self._mapped(node, path.rpartition(".")[2])
        inner = []
        for name, value in node.items():
            if isinstance(value, dict):
                inner += [name] * (name not in mapped and depth < DEEPEST)
            elif isinstance(value, list):
                if 2 <= len(value) <= 3 and names.names_position(name) and all(map(is_number, value)):
                    yield from zip(("longitude", "latitude") if path == "geometry" else "xy", value, strict=False)
            elif name not in mapped:
                is_plain = not path or (self.role(name) and all(map(names.names_labels, path.split("."))))
                yield name if is_plain else f"{path}.{name}", value
        for name in inner:
            leaves = self._leaves(node[name], f"{path}.{name}".removeprefix("."), depth + 1)
            yield from ((leaf, value) for leaf, value in leaves if leaf not in node or leaf == name)

    def _is_access_point(self, node: Fields) -> bool:
        if any(isinstance(value, list) and value and isinstance(value[0], dict) for value in node.values()):
            return False
        plain = {name: value for name, value in node.items() if not isinstance(value, dict | list)}
        roles = set(map(self.role, plain))
        is_named = not roles.isdisjoint(("bssid", "ssid"))
        if is_named and not roles.isdisjoint(_STRENGTHS):
            return True
        if len(plain) < len(node) and not is_named:
            return False
        # Under unusual keys, the values tell.
        others = {name: value for name, value in plain.items() if self.role(name) in (None, *_STRENGTHS)}
        has_strength = any(
            names.hints_at_strength(name) or (is_number(value) and value < -15) for name, value in others.items()
        )
        has_maps = any(map(split_mac, node)) or any(
            isinstance(value, dict) and self._mapped(value, name) for name, value in node.items()
        )
        return has_strength and not has_maps and (is_named or any(map(is_mac_value, others.values())))

    def _is_label(self, name: str) -> bool:
        return self.role(name) not in (None, "ignore", names.LEVEL, *OF_READINGS)

    def _is_one_scan(self, access_points: list[Fields], varying: set[str], record: _Record, key: str) -> bool:
        """Whether AP objects are one scan, as against the rows of a table of many."""
        if names.names_bluetooth(key) and record.readings:  # the packets that came during a WiFi scan
            return True
        distinct = {str(value) for ap in access_points for name, value in ap.items() if self.role(name) == "bssid"}
        if not varying:  # some drivers list every AP twice
            return not distinct or len(distinct) >= 0.75 * len(set(map(str, access_points)))
        is_placed = not PLACES.isdisjoint(map(self.role, record.fields))
        return len(distinct) > 0.75 * len(access_points) and (is_placed or set(map(self.role, varying)) <= _TIMES)


def _varies(objects: list[Fields], name: str) -> bool:
    return len({fields.get(name) for fields in objects}) > 1


def _table(records: list[_Record], source: str, role: Callable[[str], str | None]) -> Table:
    """A row per reading, and one for each scan without any."""
    counts = [len(record.readings) or 1 for record in records]
    owners = np.repeat(np.arange(len(records)), counts)
    readings = pd.DataFrame([ap for record in records for ap in record.readings or [{}]], dtype=object)
    for roles in (("bssid",), _STRENGTHS):
        # Two lists may spell one thing differently, as with `mac` for beacons and `bssid` for WiFi.
        spellings = [name for name in readings if (role(name) or names.hints_at_sender(name) * "bssid") in roles]
        if len(spellings) > 1 and readings[spellings].count(axis="columns").max() == 1:
            for other in spellings[1:]:
                readings[spellings[0]] = readings[spellings[0]].combine_first(readings.pop(other))
    around = pd.DataFrame([record.fields for record in records], dtype=object)
    columns = []
    for name in dict.fromkeys([*around, *readings]):
        values = around[name].take(owners).reset_index(drop=True) if name in around else readings[name]
        if name in around and name in readings:
            values = readings[name].combine_first(values)
        codes, distinct = pd.factorize(values.fillna(""))
        columns.append(Column.coded(name, (cleaned(str(value)) for value in distinct), codes))
    lines = np.array([record.line for record in records])[owners]
    entries = owners if all(record.is_one_scan for record in records) else None
    return Table(source, columns, lines, Plan("JSON"), entries=entries)
