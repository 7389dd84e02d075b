"""The survey and the history as files, in pieces. Each is read on its own, so that a slow reader holds up no edit."""

import csv
import io
import json
import sqlite3
from collections.abc import AsyncIterator, Iterable
from datetime import UTC, datetime

from fastapi.responses import StreamingResponse

from cwtloc.files import guard_cell
from cwtloc.server.live.answers import UNKNOWN
from cwtloc.server.live.families import Family
from cwtloc.server.storage import history, scans
from cwtloc.server.storage.database import Database
from cwtloc.server.storage.rows import ERASED, RECEIVERS
from cwtloc.survey.places import place_name
from cwtloc.survey.scan import RADIOS

SURVEY_COLUMNS = ("scan", "time", "device", *scans.PLACE_FIELDS, "kind", "bssid", "rssi", "age_s")
HISTORY_COLUMNS = ("room", "floor", "building", "x", "y", "latitude", "longitude", "radius_m", "confidence")
MOST_ANSWERS = 5000
FIND3_PIECE, CSV_PIECE = 1000, 100  # scans


async def find3_json(survey: Database, family: Family) -> AsyncIterator[str]:
    names, after = family.names(), 0
    yield '{"success":true,"message":"got data","data":['
    while (piece := await survey.read(scans.find3_page, family.name, names, after, FIND3_PIECE))[0]:
        yield f",\n{piece[1]}" if after else str(piece[1])
        after = piece[0]
    yield "]}"


async def survey_csv(survey: Database, family: Family, by_receivers: bool) -> AsyncIterator[str]:
    """A row per reading, without the APs that are left out and the recordings that are held.

    The receivers' scans are another radio map, and so another file, in which they stand in for the APs.
    """
    names, excluded = family.names(), await survey.read(scans.excluded, family.name)

    def piece(connection: sqlite3.Connection, after: int) -> tuple[int, str]:
        found, lines = scans.page(connection, family.name, after, CSV_PIECE), []
        for scan in filter(lambda scan: not scan["is_held"], found):
            sensors, ages_s = json.loads(scan["sensors"]), json.loads(scan["ages"] or "{}")
            labels = scan["id"], _date(scan["time_ms"]), names.get(scan["device"], f"{ERASED}{scan['device']}")
            lines += [
                (
                    *labels,
                    *(scan[name] for name in scans.PLACE_FIELDS),
                    None if by_receivers else kind,
                    name,
                    dbm,
                    ages_s.get(name),
                )
                for kind in ([RECEIVERS] if by_receivers else RADIOS)
                for name, dbm in sensors.get(kind, {}).items()
                if name not in excluded
            ]
        return found[-1]["id"] if found else 0, _csv(lines)

    after, text = await survey.read(piece, 0)
    yield _csv([SURVEY_COLUMNS])
    while after:
        yield text
        after, text = await survey.read(piece, after)


async def past_answers(database: Database, family: Family, device: int, span_ms: tuple[int, int]) -> list[dict]:
    """The first few thousand, in the survey's own unit."""
    answers = await database.read(history.answers, device, span_ms, MOST_ANSWERS)
    for each in answers:
        each["room"] = None if each["location"] in (UNKNOWN, place_name(each)) else each["location"]
        if each["x"] is not None:
            each |= family.on_map(each["x"], each["y"], each["floor"], each["building"])
            each["x"], each["y"] = family.in_unit(each["x"], each["y"])
    return answers


async def history_csv(
    database: Database, family: Family, devices: dict[str, int], span_ms: tuple[int, int]
) -> AsyncIterator[str]:
    """A row per answer, device after device."""
    yield _csv([("time", "device", *HISTORY_COLUMNS)])
    for name, device in sorted(devices.items()):
        since_ms = span_ms[0]
        while answers := await past_answers(database, family, device, (since_ms, span_ms[1])):
            yield _csv((_date(each["time"]), name, *map(each.get, HISTORY_COLUMNS)) for each in answers)
            since_ms = answers[-1]["time"] + 1


def _date(time_ms: int) -> str | None:
    return datetime.fromtimestamp(time_ms / 1000, UTC).isoformat(timespec="milliseconds") if time_ms else None


def _csv(lines: Iterable[Iterable[object]]) -> str:
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(map(guard_cell, line) for line in lines)
    return text.getvalue()


def csv_file(name: str, pieces: AsyncIterator[str]) -> StreamingResponse:
    return StreamingResponse(pieces, 200, {"content-disposition": f'attachment; filename="{name}"'}, "text/csv")
