"""`cwtloc export-split`."""

import argparse
import shlex

from cwtloc.research.external.overrides import shared_splits
from cwtloc.research.external.splits import write_split
from cwtloc.text import counted


def run(options: argparse.Namespace) -> None:
    splits, _ = shared_splits(options.inputs)
    for split in splits:
        folder = options.folder / f"fold-{split.rule.fold}" if splits[1:] else options.folder
        write_split(split, folder)
        print(f"{folder}: {counted(len(split.training), 'scan')} to train on, {len(split.test):,} to test.")
    task, floors = splits[0].task, list(filter(splits[0].training.has, ("floor", "building")))
    rooms = ["room"] * (task == "point" and splits[0].training.has("room"))
    columns = ", ".join([*(["x", "y"] if task == "position" else [task]), *rooms, *floors])
    print(f"Put your answers for all the test scans in one CSV, with the columns scan, {columns}. Then run:")
    print(f"  cwtloc import-predictions FILE.csv --name NAME {shlex.join(options.inputs)}")
