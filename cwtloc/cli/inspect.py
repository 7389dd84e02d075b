"""`cwtloc inspect`."""

import argparse
import json
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from cwtloc.cli.plans import how_read, plans_as_json
from cwtloc.cli.surveys import check_page, reading
from cwtloc.readers.files import read_files, survey_of
from cwtloc.readers.options import ReadOptions
from cwtloc.survey import health
from cwtloc.survey.advice import survey_advice
from cwtloc.survey.survey import Survey
from cwtloc.survey.tasks import complete_floors
from cwtloc.survey.units import extent_m, unit_doubt, unit_name
from cwtloc.text import counted, listed, tell

MOST_ROWS = 40


def run(options: argparse.Namespace) -> None:
    check_page(options.report)
    how = ReadOptions.parse(**reading(options))
    files = read_files(options.surveys, how)
    survey = complete_floors(survey_of(files, how))
    advice = survey_advice(survey)
    sections = ["\n".join(lines) for lines in ([*how_read(files), *survey.notes], _contents(survey), _findings(survey))]
    if options.json:
        print(
            json.dumps({"plan": plans_as_json(files)} | _summary(survey) | {"advice": advice.steps}, indent=1),
            flush=True,
        )
    else:
        print(*sections, "\n".join(advice.lines()), sep="\n\n", flush=True)
    if options.report:
        from cwtloc.report.survey_page import write_survey_page

        write_survey_page(survey, sections, advice, options.report)
        tell(f"Wrote {options.report}.")


def _summary(survey: Survey) -> dict[str, Any]:
    return {
        "scans": len(survey),
        "access_points": len(survey.heard_access_points()),
        "readings": len(survey.heard.dbm),
        "visits": int(survey.visits().max()) + 1,
        "labels": list(survey.labels),
        "areas": [asdict(area) | {"need": area.need} for area in health.room_counts(survey)],
        "wandering_access_points": health.wandering_access_points(survey),
        "notes": [*survey.notes, *filter(None, [unit_doubt(survey)])],
    }


def _contents(survey: Survey) -> Iterator[str]:
    heard = survey.heard_access_points()
    silent = len(survey.access_points) - len(heard)
    yield f"{counted(len(survey), 'scan')} in {counted(survey.visits().max() + 1, 'visit')}"
    yield f"{counted(len(heard), 'access point')}: {listed(heard, 4)}" + f"; {silent:,} more never heard" * bool(silent)
    if heard:
        usual = np.median(survey.heard.counts())
        yield f"Readings from {survey.heard.dbm.min():g} to {survey.heard.dbm.max():g} dBm, usually {usual:g} to a scan"
    if (ages_s := survey.heard.ages_s) is not None and not np.isnan(ages_s).all():
        median, old = np.nanpercentile(ages_s, [50, 90])
        yield f"Readings are usually {median:.1f} s old, and one in ten over {old:.1f} s"
    if survey.has("x"):
        (width, depth), placed = extent_m(survey), counted(survey.labels["x"].count(), "scan")
        yield f"Coordinates for {placed}, in {unit_name(survey)}, over {width:,.1f} × {depth:,.1f} m"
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
        yield f"\nScans per device: {listed((f'{name}: {count:,}' for name, count in counts.items()), MOST_ROWS)}"


def _findings(survey: Survey) -> Iterator[str]:
    repeats, conflicts = health.duplicates(survey)
    yield f"Duplicates: {counted(repeats, 'scan')} the same as an earlier one" + (
        f", {conflicts:,} under another label" if conflicts else ""
    )
    yield f"Empty scans: {(survey.heard.counts() == 0).sum():,}"
    places = list(filter(survey.has, ("room", "point", "x")))
    yield f"Unlabelled scans: {survey.labels[places].isna().all(axis='columns').sum():,}"
