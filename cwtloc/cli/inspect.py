"""`cwtloc inspect`."""

import argparse
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd

from cwtloc.cli.reading import read_options, some
from cwtloc.survey import health
from cwtloc.survey.reading.files import combine, read_files
from cwtloc.survey.reading.options import Reading
from cwtloc.survey.survey import Survey

MOST_ROWS = 40


def run(options: argparse.Namespace) -> None:
    readings = read_files(options.surveys, read_options(options))
    survey = combine([reading.survey for reading in readings])
    for section in (_how_read(readings), _contents(survey), _findings(survey)):
        print("\n".join(section), end="\n\n")


def _how_read(readings: list[Reading]) -> Iterator[str]:
    alike = defaultdict(list)
    for reading in readings:
        labels = [f"{role} from {name!r}" for role, name in reading.columns.items()] or list(reading.survey.labels)
        lines = [f"Layout           {reading.layout}", f"Labels           {', '.join(labels) or 'none'}"]
        lines += [f"Unheard is       {reading.unheard}", f"Ignored columns  {some(reading.ignored, 20) or 'none'}"]
        lines += [f"Excluded APs     {some(reading.excluded)}"] * bool(reading.excluded)
        alike[tuple(lines)].append(reading.survey.name)
    for description, names in alike.items():
        yield some(names, 3)
        yield from (f"  {line}" for line in description)
    yield from (note for reading in readings for note in reading.survey.notes)


def _contents(survey: Survey) -> Iterator[str]:
    heard = survey.heard_access_points()
    silent = len(survey.access_points) - len(heard)
    yield f"{len(survey):,} scans in {survey.visits().max() + 1:,} visits"
    yield f"{len(heard):,} access points: {some(heard, 4)}" + (f"; {silent:,} more are never heard" if silent else "")
    if heard:
        usual = np.median((~np.isnan(survey.rssi)).sum(axis=1))
        yield f"Readings from {np.nanmin(survey.rssi):g} to {np.nanmax(survey.rssi):g} dBm, usually {usual:g} to a scan"
    if survey.has("x"):
        metres = survey.frame().to_metres(survey.coordinates())
        width, depth = np.nanmax(metres, axis=0) - np.nanmin(metres, axis=0)
        unit = "degrees" if survey.degrees else "metres"
        yield f"{survey.labels['x'].count():,} scans have coordinates, in {unit}, over {width:.0f} × {depth:.0f} m"
    rooms = sorted(health.room_counts(survey), key=lambda room: room.scans)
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
        yield f"\nScans per device: {some((f'{name}: {count:,}' for name, count in counts.items()), MOST_ROWS)}"


def _findings(survey: Survey) -> Iterator[str]:
    repeats, conflicts = health.duplicates(survey)
    yield f"Duplicates: {repeats:,} scans repeat an earlier one" + (
        f", {conflicts:,} under another label" if conflicts else ""
    )
    yield f"Empty scans: {np.isnan(survey.rssi).all(axis=1).sum():,}"
    places = list(filter(survey.has, ("room", "point", "x")))
    yield f"Unlabelled scans: {survey.labels[places].isna().all(axis='columns').sum():,}"
    if survey.has("room"):
        pairs = [f"{first} ~ {second}" for first, second in health.alike_rooms(survey)]
        yield f"Rooms that look alike: {some(pairs) or 'none'}"
        spellings = pd.Series(survey.labels["room"].dropna().unique())
        twins = spellings[spellings.str.casefold().duplicated(keep=False)]
        if len(twins):
            yield f"Room names that differ only in case, and count as different rooms: {some(sorted(twins))}"
    wandering = health.wandering_access_points(survey) if places else []
    advice = " (if one is a hotspot, leave it out with --exclude)" if wandering else ""
    yield f"APs that come and go like a hotspot: {some(wandering) or 'none'}{advice}"
    needy = [room.name for room in health.room_counts(survey) if room.need]
    yield f"More scans are needed in: {some(needy) or 'nowhere'}"
