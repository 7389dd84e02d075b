"""FIND3 and old FIND dumps, and saved `/api/v1/data` replies."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from cwtloc.errors import UserError
from cwtloc.readers.damage import Damage
from cwtloc.readers.documents import Documents
from cwtloc.readers.find import parse_dumped_scan
from cwtloc.readers.options import ReadOptions
from cwtloc.readers.rows import ReadingRows, SurveyFile, bluetooth_note
from cwtloc.survey.scan import Scan, clean_readings, epoch_seconds, is_number
from cwtloc.survey.survey import TYPED_TIME
from cwtloc.text import counted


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


def read_dump(found: Iterable[tuple[int, Any]], documents: Documents, options: ReadOptions) -> SurveyFile:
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
    return SurveyFile.of(rows, source, "a FIND dump", options, notes)


def _fix(gps: Any) -> dict[str, float]:
    """FIND3's scanners send 0 or −1 when they have none."""
    fix = {name: gps.get(name) for name in ("lon", "lat")} if isinstance(gps, dict) else {}
    return fix if all(map(is_number, fix.values())) and not set(fix.values()) <= {0, -1} else {}  # type: ignore[return-value]
