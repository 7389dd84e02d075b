"""`cwtloc inspect`."""

import argparse
import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from cwtloc.cli.surveys import read_options
from cwtloc.survey import health
from cwtloc.survey.readers.files import combine, read_files
from cwtloc.survey.readers.rows import SurveyFile
from cwtloc.survey.survey import Survey
from cwtloc.text import counted, listed

MOST_ROWS = 40


def run(options: argparse.Namespace) -> None:
    files = read_files(options.surveys, read_options(options))
    survey = combine([file.survey for file in files])
    if options.json:
        print(json.dumps(_summary(survey), indent=1))
        return
    rooms = health.room_counts(survey)
    for section in (_how_read(files), _contents(survey, rooms), _findings(survey, rooms)):
        print("\n".join(section), end="\n\n")


def _summary(survey: Survey) -> dict[str, Any]:
    return {
        "scans": len(survey),
        "access_points": len(survey.heard_access_points()),
        "readings": len(survey.heard.dbm),
        "visits": int(survey.visits().max()) + 1,
        "labels": list(survey.labels),
        "areas": [asdict(area) | {"need": area.need} for area in health.room_counts(survey)],
        "notes": list(survey.notes),
    }


def _how_read(files: list[SurveyFile]) -> Iterator[str]:
    alike = defaultdict(list)
    for file in files:
        labels = [f"{role} from {name!r}" for role, name in file.columns.items()] or list(file.survey.labels)
        lines = [f"Layout           {file.layout}", f"Labels           {', '.join(labels) or 'none'}"]
        lines += [f"Unheard is       {file.unheard}", f"Ignored columns  {listed(file.ignored, 20) or 'none'}"]
        lines += [f"Excluded APs     {listed(file.excluded)}"] * bool(file.excluded)
        alike[tuple(lines)].append(file.survey.name)
    for description, names in alike.items():
        yield listed(names, 3)
        yield from (f"  {line}" for line in description)
    yield from (note for file in files for note in file.survey.notes)


def _contents(survey: Survey, rooms: list[health.RoomCount]) -> Iterator[str]:
    heard = survey.heard_access_points()
    silent = len(survey.access_points) - len(heard)
    yield f"{counted(len(survey), 'scan')} in {counted(survey.visits().max() + 1, 'visit')}"
    yield f"{len(heard):,} access points: {listed(heard, 4)}" + (f"; {silent:,} more are never heard" if silent else "")
    if heard:
        usual = np.median(survey.heard.counts())
        yield f"Readings from {survey.heard.dbm.min():g} to {survey.heard.dbm.max():g} dBm, usually {usual:g} to a scan"
    if (ages_s := survey.heard.ages_s) is not None and not np.isnan(ages_s).all():
        median, old = np.nanpercentile(ages_s, [50, 90])
        yield f"Readings are usually {median:.1f} s old, and one in ten over {old:.1f} s"
    if survey.has("x"):
        metres = survey.frame().to_metres(survey.coordinates())
        width, depth = np.nanmax(metres, axis=0) - np.nanmin(metres, axis=0)
        unit = "degrees" if survey.degrees else "metres"
        yield f"{survey.labels['x'].count():,} scans have coordinates, in {unit}, over {width:.0f} × {depth:.0f} m"
    rooms = sorted(rooms, key=lambda room: room.scans)
    if rooms:
        table = pd.DataFrame(
            [(room.name, room.scans, room.visits, room.devices, room.need) for room in rooms[:MOST_ROWS]],
            columns=["Room" if survey.has("room") else "Area", "Scans", "Visits", "Devices", "Needs"],
        )
        yield f"\n{table.to_string(index=False)}"
        if len(rooms) > MOST_ROWS:
            yield f"… and {len(rooms) - MOST_ROWS:,} more with at least as many scans"
    if survey.has("device"):
        counts = survey.labels["device"].value_counts()
        yield f"\nScans per device: {listed((f'{name}: {count:,}' for name, count in counts.items()), MOST_ROWS)}"


def _findings(survey: Survey, rooms: list[health.RoomCount]) -> Iterator[str]:
    repeats, conflicts = health.duplicates(survey)
    yield f"Duplicates: {repeats:,} scans repeat an earlier one" + (
        f", {conflicts:,} under another label" if conflicts else ""
    )
    yield f"Empty scans: {(survey.heard.counts() == 0).sum():,}"
    places = list(filter(survey.has, ("room", "point", "x")))
    yield f"Unlabelled scans: {survey.labels[places].isna().all(axis='columns').sum():,}"
    if survey.has("room"):
        pairs = [f"{first} ~ {second}" for first, second in health.alike_rooms(survey)]
        yield f"Rooms that look alike: {listed(pairs) or 'none'}"
        spellings = pd.Series(survey.labels["room"].dropna().unique())
        twins = spellings[spellings.str.casefold().duplicated(keep=False)]
        if len(twins):
            yield f"Room names that differ only in case, and count as different rooms: {listed(sorted(twins))}"
    wandering = health.wandering_access_points(survey) if places else []
    advice = " (if one is a hotspot, leave it out with --exclude)" if wandering else ""
    yield f"APs that come and go like a hotspot: {listed(wandering) or 'none'}{advice}"
    needy = [room.name for room in rooms if room.need]
    yield f"More scans are needed in: {listed(needy) or 'nowhere'}"
