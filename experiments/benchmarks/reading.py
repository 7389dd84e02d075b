"""Reading UJIIndoorLoc against pandas, and refusing files that are just past the limits."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pandas as pd

import cwtloc
from cwtloc.datasets import public
from cwtloc.readers.limits import MAX_READINGS, MAX_SCANS
from experiments.benchmarks.measuring import Result, run_cwtloc, side_by_side

ACCESS_POINTS = 200  # in the files with too many readings


def against_pandas(folder: Path) -> Iterator[Result]:
    (wide := folder / "wide.csv").write_bytes(public.UJI.read()["trainingData.csv"].getvalue())
    table = pd.read_csv(wide).copy().reset_index(names="scan")
    labels = [name for name in table if not name.startswith("WAP")]
    readings = table.melt(labels, var_name="bssid", value_name="rssi").query("rssi != 100")
    readings.sort_values("scan", kind="stable").to_csv(long := folder / "long.csv", index=False)
    for path, most in ((wide, 2), (long, 5)):
        ours, theirs = side_by_side(
            {"cwtloc": partial(cwtloc.read, path), "pandas": partial(pd.read_csv, path)}, 15
        ).values()
        detail = f"{1000 * ours:.0f} ms against {1000 * theirs:.0f} ms"
        yield Result(
            f"reading uji as a {path.stem} CSV", ours / theirs, "× pandas.read_csv's time", most=most, detail=detail
        )


def past_the_limits(folder: Path) -> Iterator[Result]:
    names, scans = [f"AP{number}" for number in range(ACCESS_POINTS)], MAX_READINGS // ACCESS_POINTS + 1
    dense = [",".join(str(-40 - (row + column) % 50) for column in range(ACCESS_POINTS)) + "\n" for row in range(2)]
    files = {
        "500,001 JSON lines": (
            "",
            lambda _: json.dumps({"wifi": dict.fromkeys(names[:20], -60)}) + "\n",
            MAX_SCANS + 1,
        ),
        "50 million readings, wide": (",".join(names) + "\n", lambda row: dense[row % 2], scans),
        "50 million readings, long": (
            "scan,bssid,rssi\n",
            lambda row: f"{row},".join(["", *(f"{name},-60\n" for name in names)]),
            scans,
        ),
    }
    for what, (header, line, count) in files.items():
        with (path := folder / "large").open("w") as file:
            file.write(header)
            file.writelines(map(line, range(count)))
        seconds, memory = run_cwtloc("inspect", path, refusal="limit of")
        yield Result(f"refusing {what}: time", seconds, "s", most=5)
        yield Result(f"refusing {what}: memory", memory, "GB", most=1)


def run(folder: Path) -> Iterator[Result]:
    yield from against_pandas(folder)
    yield from past_the_limits(folder)
