"""`cwtloc record`."""

import argparse
import shlex
import sys

from cwtloc.cli.scanning import device_name, place_labels
from cwtloc.errors import UserError
from cwtloc.scanning.fresh import enough, fresh_scans
from cwtloc.scanning.recording import SurveyLog
from cwtloc.scanning.systems import system_scanner
from cwtloc.survey.scan import ENOUGH_SCANS
from cwtloc.text import counted, listed, printable, tell

PATIENCE_S = 150  # Android may allow only four scans in two minutes


def run(options: argparse.Namespace) -> None:
    survey = SurveyLog(options.output)
    if not (room := survey.spelling(" ".join(options.room))):
        raise UserError("The room has no name: write `cwtloc record kitchen`.")
    labels = {"room": room, **place_labels(options), "device": device_name(options)}
    live, count = sys.stderr.isatty(), 0
    scanner = system_scanner(options.interface)
    scans = fresh_scans(scanner, lambda line: tell("\n" * live + line), labelled=True, patience_s=PATIENCE_S)
    how = "Stay on the spot and turn slowly" if options.at else "Walk slowly around it"
    tell(f"Recording {printable(room)}. {how}; Ctrl-C stops and keeps the scans so far.")
    try:
        for scan in enough(scans, options.scans):
            survey.add(scan.to_json(**labels))
            count += 1
            if live:
                heard = counted(len(scan.readings), "access point")
                print(
                    f"\r{count} of {counted(options.scans or ENOUGH_SCANS, 'scan')}, hearing {heard} ",
                    end="",
                    file=sys.stderr,
                    flush=True,
                )
    finally:
        tell(*[""] * (live and count > 0))
        if count:
            print(f"Added {counted(count, 'scan')} of {printable(room)} to {survey.path}.", flush=True)
    if len(rooms := sorted(survey.rooms | {room})) == 1:
        tell("Next, go to another room and record that.")
    else:
        fit = f"cwtloc fit {shlex.quote(survey.path.as_posix())} -o home.onnx"
        tell(f"It has {printable(listed(rooms))}. Record another room, or run: {fit}")
