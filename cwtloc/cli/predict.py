"""`cwtloc predict`."""

import argparse
import sys

from cwtloc import api
from cwtloc.cli.surveys import reading
from cwtloc.files import csv_text
from cwtloc.locating.inference.locator import Locator
from cwtloc.locating.tracking.track import USUAL_INTERVAL_S
from cwtloc.locating.tracking.walks import ALONE, LIVE, WHOLE_WALK, locate_walks
from cwtloc.survey.places import ANSWER_ORDER
from cwtloc.survey.survey import TYPED_TIME
from cwtloc.text import tell


def run(options: argparse.Namespace) -> None:
    locator = Locator.load(options.model)
    survey = api.read(options.scans, model=locator, **reading(options))
    if options.track or options.whole_walk:
        if not survey.has("time"):
            tell(f"The scans have no times, so they are followed in their order, {USUAL_INTERVAL_S:.0f} s apart.")
        way = WHOLE_WALK if options.whole_walk else LIVE
        ways = locate_walks(locator, survey, [ALONE, way])
        located, answers = ways[ALONE], ways[way].answers()
    else:
        located = locator.locate_all(survey)
        answers = located.answers()
    places = 8 if locator.metadata.degrees else 3  # about a millimetre
    answers = answers.astype({"radius_m": float}).round({"x": places, "y": places, "confidence": 4, "radius_m": 2})
    labels = {TYPED_TIME: "time", "device": "device"} | {name: f"true_{name}" for name in ANSWER_ORDER}
    answers = answers.join(survey.labels[list(filter(survey.has, labels))].rename(columns=labels))
    sys.stdout.flush()
    sys.stdout.buffer.write(csv_text(answers).encode())
    sys.stdout.buffer.flush()
    tell(*located.changes(survey))
