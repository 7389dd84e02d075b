"""`cwtloc locate`."""

import argparse
import json
import time

from cwtloc.cli.scanning import in_words, one_scan
from cwtloc.locating.inference.locator import Fix, Locator
from cwtloc.locating.tracking.tracker import Tracker
from cwtloc.scanning.fresh import LiveScan, fresh_scans
from cwtloc.scanning.systems import system_scanner
from cwtloc.text import counted, tell


def run(options: argparse.Namespace) -> None:
    locator = Locator.load(options.model)
    scanner, tracker = system_scanner(options.interface), Tracker(locator)
    for scan in fresh_scans(scanner, tell, options.every) if options.watch else [one_scan(scanner)]:
        fix = tracker.update(scan.dbm, time.monotonic(), scan.ages_s)
        print(_line(locator, scan, fix, options), flush=True)


def _line(locator: Locator, scan: LiveScan, fix: Fix, options: argparse.Namespace) -> str:
    answer = {name: getattr(fix, name) for name in ("status", *locator.places.fields, "confidence", "radius_m")}
    if options.json:
        return json.dumps(answer | {"time": round(scan.time, 3), "age_s": round(scan.age_s, 1)})
    clock = time.strftime("%H:%M:%S  ", time.localtime(scan.time)) * options.watch
    if fix.status == "ok":
        return clock + in_words(answer, 6 if locator.metadata.degrees else 1)
    heard = counted(fix.known_access_points + fix.new_access_points, "access point")
    return f"{clock}Unknown: this is unlike the survey. The model knows {fix.known_access_points} of the {heard} heard."
