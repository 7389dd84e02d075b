"""How `cwtloc inspect` shows the plans by which files were read. Files that were read alike are shown once."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from cwtloc.readers.plan import SCAN_RULES, WIDE
from cwtloc.readers.rows import SurveyFile
from cwtloc.survey.units import unit_name
from cwtloc.text import counted, listed, printable

_SOURCES = {"option": "as you said", "format": "as its format has it", "name": "by name", "values": "by the values"}


def plans_as_json(files: list[SurveyFile]) -> list[dict[str, Any]]:
    alike = defaultdict(list)
    for file in files:
        columns = [each._asdict() for each in file.plan.columns]
        alike[json.dumps(asdict(file.plan) | {"columns": columns, "units": _units(file)})].append(file.survey.name)
    return [{"files": names} | json.loads(plan) for plan, names in alike.items()]


def how_read(files: list[SurveyFile]) -> Iterator[str]:
    alike = defaultdict(list)
    for file in files:
        alike[tuple(f"  {title:<17}{printable(text)}" for title, text in _lines(file) if text)].append(file.survey.name)
    for lines, names in alike.items():
        yield listed(names, 3)
        yield from lines


def _units(file: SurveyFile) -> dict[str, str]:
    """Those of x and y are settled only once all the files are read."""
    return {**file.plan.units, **dict.fromkeys("xy" * file.survey.has("x"), unit_name(file.survey))}


def _lines(file: SurveyFile) -> Iterator[tuple[str, str]]:
    plan = file.plan
    header = f"with its header in row {plan.header_row}" if plan.header_row else ""
    yield "Format", ", ".join(filter(None, [plan.format, plan.encoding and f"in {plan.encoding}", header]))
    yield "Layout", plan.layout or ""
    yield "A scan is", "" if plan.layout == WIDE else SCAN_RULES[plan.scans or "entry"].format(plan.window_s)
    by_source = defaultdict(list)
    for name, role, by in plan.columns:
        if role == "ap":
            by_source[by].append(name)
        elif role not in ("ignore", "excluded", "bluetooth"):
            yield role.capitalize() if role not in ("x", "y") else role, f"{name!r}, {_SOURCES[by]}"
    for by, names in by_source.items():
        yield "Access points", f"{counted(len(names), 'column')}, {_SOURCES[by]}: {listed(names, 3)}"
    yield "Room", f"from the names of {plan.rooms_from}" if plan.rooms_from else ""
    yield "Labels", "" if plan.columns else ", ".join(file.survey.labels) or "none"
    yield "Units", "; ".join(f"{role}: {unit}" for role, unit in _units(file).items())
    yield "Unheard is", ", ".join(["empty or left out", *(f"{value:g}" for value in plan.unheard[:8])])
    yield "Ignored columns", listed(plan.named("ignore"), 20)
    yield "Excluded APs", listed(file.excluded)
