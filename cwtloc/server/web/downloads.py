"""The survey as a file, in pieces. Each is read on its own, so that a slow reader holds up no edit."""

import csv
import io
import json
import sqlite3
from collections.abc import AsyncIterator
from datetime import UTC, datetime

from cwtloc.files import guard_cell
from cwtloc.server.live.families import Family
from cwtloc.server.storage import scans
from cwtloc.server.storage.database import Database
from cwtloc.server.storage.rows import ERASED, HELD
from cwtloc.survey.scan import RADIOS

COLUMNS = ("scan", "time", "device", *scans.PLACE_FIELDS, "kind", "bssid", "rssi")
FIND3_PIECE, CSV_PIECE = 1000, 100  # scans


async def find3_json(survey: Database, family: Family) -> AsyncIterator[str]:
    names, after = family.names(), 0
    yield '{"success":true,"message":"got data","data":['
    while (piece := await survey.read(scans.find3_page, family.name, names, after, FIND3_PIECE))[0]:
        yield f",\n{piece[1]}" if after else str(piece[1])
        after = piece[0]
    yield "]}"


async def survey_csv(survey: Database, family: Family) -> AsyncIterator[str]:
    """A row per reading, without the APs that are left out and the scans that are held back."""
    names, excluded = (
        family.names(),
        await survey.read(scans.excluded, family.name),
    )

    def piece(connection: sqlite3.Connection, after: int) -> tuple[int, str]:
        found, text = scans.page(connection, family.name, after, CSV_PIECE), io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        for scan in found:
            taken = datetime.fromtimestamp(scan["time_ms"] / 1000, UTC).isoformat() if scan["time_ms"] else None
            device, sensors = names.get(scan["device"], f"{ERASED}{scan['device']}"), json.loads(scan["sensors"])
            labels = [scan["id"], taken, *map(guard_cell, (device, *(scan[name] for name in scans.PLACE_FIELDS)))]
            writer.writerows(
                [*labels, kind, guard_cell(name), dbm]
                for kind in RADIOS
                for name, dbm in sensors[kind].items()
                if name not in excluded and scan["trust"] != HELD
            )
        return found[-1]["id"] if found else 0, text.getvalue()

    after, text = 0, ",".join(COLUMNS) + "\n"
    yield text
    while True:
        after, text = await survey.read(piece, after)
        if not after:
            return
        yield text
