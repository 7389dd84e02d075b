"""`cwtloc describe`."""

import argparse
import json

from cwtloc.locating.inference.locator import Locator
from cwtloc.locating.inference.summary import summary
from cwtloc.text import counted


def run(options: argparse.Namespace) -> None:
    locator = Locator.load(options.model)
    metadata = locator.metadata
    if options.json:
        print(json.dumps(metadata.model_dump()))
        return
    scans = counted(metadata.scans, "simulated scan" if metadata.simulated else "scan")
    access_points = counted(len(metadata.access_points), "access point")
    print(f"Made by cwtloc {metadata.cwtloc_version} from {scans} of {access_points}.")
    print(f"Its answers give: {', '.join(locator.places.fields)}.", *summary(locator), sep="\n")
