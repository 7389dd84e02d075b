"""Scans as FIND3 and old FIND send and dump them, and saved `/api/v1/data` replies."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from cwtloc.errors import UserError
from cwtloc.readers.damage import Damage
from cwtloc.readers.formats.documents import Documents
from cwtloc.readers.options import ReadOptions
from cwtloc.readers.plan import Plan
from cwtloc.readers.rows import ReadingRows, SurveyFile, bluetooth_note
from cwtloc.survey.scan import RADIOS, Scan, by_identifier, clean_readings, epoch_seconds, is_number
from cwtloc.survey.survey import TYPED_TIME
from cwtloc.text import counted


def parse_find_scan(content: Any) -> Scan:
    """A scan from FIND3's JSON or old FIND's. Raises TypeError for anything wrongly typed."""
    if not isinstance(content, dict):
        raise TypeError("a scan must be a JSON object")
    keys = ("f", "d", "l", "t")
    sensors = content.get("s")
    if "wifi-fingerprint" in content:
        keys = ("group", "username", "location", "timestamp")
        heard = content["wifi-fingerprint"] or []
        if not isinstance(heard, list) or not all(
            isinstance(ap, dict) and isinstance(ap.get("mac"), str | None) for ap in heard
        ):
            raise TypeError("wifi-fingerprint must be a list of {mac, rssi}")
        sensors = {"wifi": _numbers([(ap.get("mac"), ap.get("rssi")) for ap in heard], "wifi")}
    family, device, room = (_typed(content.get(key), str, key).strip() for key in keys[:3])
    stamp = content.get(keys[3])
    if stamp is not None and not (is_number(stamp) and abs(stamp) < 2**63):
        raise TypeError(f"{keys[3]} must be a Unix time, as a whole number or a decimal")
    parsed = {}
    for kind, readings in _typed(sensors, dict, "s").items():
        readings = _typed(readings, dict, "each kind in s")
        if kind in RADIOS:
            parsed[kind] = _numbers(readings.items(), kind)
        else:
            parsed[kind] = {name: value for name, value in readings.items() if is_number(value)}
    return Scan(family, device, stamp or 0, parsed, {"room": room} if room else {})


def parse_dumped_scan(content: Any) -> Scan:
    """A scan from a dump, where cwtloc's server adds `place` for coordinates and floors."""
    scan = parse_find_scan(content)
    if "s" not in content and "wifi-fingerprint" not in content:
        raise TypeError("it has neither s nor wifi-fingerprint")
    given = _typed(content.get("place"), dict, "place")
    place = {name: _typed(given[name], str, name) for name in ("floor", "building") if given.get(name)}
    if given.get("x") is not None or given.get("y") is not None:
        if not (is_number(given.get("x")) and is_number(given.get("y"))):
            raise TypeError("place needs both x and y, as numbers")
        place |= {"x": float(given["x"]), "y": float(given["y"])}
    return replace(scan, place=scan.place | place)


def _numbers(pairs: Iterable[tuple[Any, Any]], kind: str) -> dict[str, float]:
    try:
        return by_identifier(pairs)
    except UserError as error:
        raise TypeError(f"each {kind} reading must be a number in dBm") from error


def _typed(value: Any, kind: type, name: str) -> Any:
    if value is not None and not isinstance(value, kind):
        raise TypeError(f"{name} must be {'text' if kind is str else 'an object'}")
    return kind() if value is None else value


def _contents(document: Any) -> list[Any]:
    if isinstance(document, dict) and "data" in document:
        document = document["data"] or []
    return document if isinstance(document, list) else [document]


def _is_scan(content: Any) -> bool:
    if not isinstance(content, dict):
        return False
    by_kind = isinstance(sensors := content.get("s"), dict) and not any(map(is_number, sensors.values()))
    return by_kind or "wifi-fingerprint" in content or {"f", "d"} <= content.keys()


def is_dump(document: Any) -> bool:
    return any(map(_is_scan, _contents(document)))


def dumped_scans(found: Iterable[tuple[int, Any]], documents: Documents) -> Iterator[tuple[Scan, Any]]:
    """Each scan among some of the documents, with its phone's `gps`."""
    for line, document in found:
        contents = _contents(document)
        documents.count += len(contents) - 1
        for content in contents:
            try:
                yield parse_dumped_scan(content), content.get("gps")
            except TypeError as error:
                documents.damage.append(Damage(line, f" is not a FIND scan ({error})", "repair it"))


def read_dump(found: Iterable[tuple[int, Any]], documents: Documents, options: ReadOptions) -> list[SurveyFile]:
    source, families, refusals, skipped_bluetooth = documents.source, set(), [], 0

    def scans() -> Iterator[tuple[Iterable[tuple[str, float]], dict[str, Any]]]:
        nonlocal skipped_bluetooth
        for number, (scan, gps) in enumerate(dumped_scans(found, documents), start=1):
            families.add(scan.family.lower())
            skipped_bluetooth += 0 if options.bluetooth else len(scan.sensors.get("bluetooth", {}))
            try:
                readings = clean_readings(scan.readings(options.bluetooth))
            except UserError as error:
                readings = {}
                refusals.append(f"scan {number:,}: {error}")
            labels = {**scan.place, "device": scan.device or None, **(_fix(gps) if options.gps else {})}
            if scan.stamp > 0:
                labels |= {"time": epoch_seconds(scan.stamp)} | (
                    {TYPED_TIME: str(scan.stamp)} if options.has_model else {}
                )
            yield readings.items(), labels

    rows = ReadingRows.of_scans(scans(), source)
    labels = rows.labels.drop(columns=["lon", "lat"], errors="ignore")
    if degrees := "lon" in rows.labels and "x" not in labels:
        labels = labels.assign(x=rows.labels["lon"], y=rows.labels["lat"])
    notes = bluetooth_note(source, skipped_bluetooth, "reading")
    # As in a table, odd values among scans in dBm are unheard. They must not make a whole survey unusable.
    if refusals and not len(rows.dbm):
        raise UserError(f"{source}, {refusals[0]}")
    if refusals:
        notes.append(f"{source}: nothing counts as heard in {counted(len(refusals), 'scan')}, first {refusals[0]}")
    if len(families) > 1:
        notes.append(f"{source} mixes {len(families)} families; they are read as one site.")
    rows = replace(rows, labels=labels, degrees=degrees, metres_per_unit=1.0 if "x" in rows.labels else None)
    return [SurveyFile.of(rows, source, Plan("a FIND dump", scans="entry"), options, notes)]


def _fix(gps: Any) -> dict[str, float]:
    """FIND3's scanners send 0 or −1 when they have none."""
    fix = {name: gps.get(name) for name in ("lon", "lat")} if isinstance(gps, dict) else {}
    return fix if all(map(is_number, fix.values())) and not set(fix.values()) <= {0, -1} else {}  # type: ignore[return-value]
