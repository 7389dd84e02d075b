"""`cwtloc fit`."""

import argparse
import re
from pathlib import Path

from cwtloc import api
from cwtloc.cli.surveys import reading
from cwtloc.errors import UserError
from cwtloc.text import counted, tell

_OVERRIDE = re.compile(r"\+*[\w.]+=|~[\w.]+(=|$)")


def run(options: argparse.Namespace) -> None:
    overrides = [word for word in options.inputs if _OVERRIDE.match(word) and not Path(word).exists()]
    paths = [word for word in options.inputs if word not in overrides]
    if not paths:
        raise UserError("No survey is named: write `cwtloc fit SURVEY -o MODEL.onnx`.")
    locator = api.fit(
        paths,
        options.output,
        quick=options.quick,
        recent=options.recent,
        walkable=options.walkable,
        overrides=overrides,
        show=print,
        note=tell,
        **reading(options),
    )
    size, scans = f"{options.output.stat().st_size / 1e6:.2f} MB", counted(locator.metadata.scans, "scan")
    print(f"Wrote {options.output} ({size}) from {scans}. Its answers give: {', '.join(locator.places.fields)}.")
