"""FIND3 and old FIND dumps, and saved `/api/v1/data` replies."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import IO, Any

from cwtloc.errors import UserError
from cwtloc.scan import Scan, clean_readings, epoch_seconds
from cwtloc.survey.find import parse_dumped_scan
from cwtloc.survey.readers.options import ReadOptions
from cwtloc.survey.readers.rows import SurveyFile, bluetooth_note
from cwtloc.survey.scans import survey_from_scans


def documents(text: str, source: str) -> Iterator[tuple[int, Any]]:
    """Each JSON value in the text with its first line, whether one to a line or spread over many."""
    decoder, position, line = json.JSONDecoder(), 0, 1
    while (start := json.decoder.WHITESPACE.match(text, position).end()) < len(text):  # type: ignore[attr-defined]
        line += text.count("\n", position, start)
        try:
            document, position = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            raise UserError(f"{source}, line {line} is not valid JSON ({error}): repair or delete it.") from error
        yield line, document
        line += text.count("\n", start, position)


def _contents(document: Any) -> list[Any]:
    if isinstance(document, dict) and "data" in document:
        document = document["data"] or []
    return document if isinstance(document, list) else [document]


def is_dump(document: Any) -> bool:
    return any(
        isinstance(content, dict) and ({"s", "wifi-fingerprint"} & content.keys() or {"f", "d"} <= content.keys())
        for content in _contents(document)
    )


def dumped_scans(file: IO[str], source: str) -> Iterator[Scan]:
    return _scans(documents(file.read(), source), source)


def _scans(found: Iterable[tuple[int, Any]], source: str) -> Iterator[Scan]:
    for line, document in found:
        for content in _contents(document):
            try:
                scan = parse_dumped_scan(content)
            except TypeError as error:
                raise UserError(f"{source}, line {line} is not a FIND scan ({error}): repair or delete it.") from error
            yield scan


def read_dump(found: Iterable[tuple[int, Any]], source: str, options: ReadOptions) -> SurveyFile:
    families: set[str] = set()
    banned: dict[str, bool] = {}
    skipped_bluetooth = 0
    refusals: list[str] = []

    def rows() -> Iterator[tuple[dict[str, float], dict[str, Any]]]:
        nonlocal skipped_bluetooth
        for number, scan in enumerate(_scans(found, source), start=1):
            families.add(scan.family.lower())
            skipped_bluetooth += 0 if options.bluetooth else len(scan.sensors.get("bluetooth", {}))
            try:
                readings = clean_readings(scan.readings(options.bluetooth))
            except UserError as error:
                readings = {}
                refusals.append(f"scan {number:,}: {error}")
            banned.update((name, options.excludes(name)) for name in readings.keys() - banned.keys())
            time = epoch_seconds(scan.stamp) if scan.stamp > 0 else None
            labels = {**scan.place, "device": scan.device or None, "time": time}
            yield {name: dbm for name, dbm in readings.items() if not banned[name]}, labels

    survey = survey_from_scans(rows(), source)
    notes = bluetooth_note(source, skipped_bluetooth, "readings")
    # As in a table, odd values among scans in dBm are unheard. They must not make a whole survey unusable.
    if refusals and not len(survey.heard.dbm):
        raise UserError(f"{source}, {refusals[0]}")
    if refusals:
        notes.append(f"{source}: {len(refusals):,} scans count as having heard nothing, first {refusals[0]}")
    if len(families) > 1:
        notes.append(f"{source} mixes {len(families)} families; they are read as one site.")
    excluded = sorted(name for name, is_banned in banned.items() if is_banned)
    return SurveyFile(replace(survey, notes=tuple(notes)), "a FIND dump", excluded=excluded)
