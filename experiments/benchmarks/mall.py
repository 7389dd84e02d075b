"""`cwtloc fit --quick` on the shopping centre's traces, and on ten copies of it, each with APs of its own."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from cwtloc.datasets import public
from experiments.benchmarks.measuring import Result, run_cwtloc


def write_copies(path: Path, copies: int) -> Path:
    """As Parquet with a row per reading. Each copy is another building."""
    survey = public.mall()
    scans, copy = np.tile(survey.heard.scans(), copies), np.arange(copies).repeat(len(survey.heard.dbm))
    names = [f"AP{number}" for number in range(copies * survey.heard.width)]
    assert survey.heard.ages_s is not None
    columns = {
        "scan": scans + copy * len(survey),
        "building": copy,
        "floor": survey.groups("floor")[scans],
        "visit": survey.visits()[scans] + copy * len(survey),
        "x": survey.labels["x"].to_numpy()[scans],
        "y": survey.labels["y"].to_numpy()[scans],
        "bssid": pd.Categorical.from_codes(np.tile(survey.heard.columns, copies) + copy * survey.heard.width, names),
        "rssi": np.tile(survey.heard.dbm.astype(np.int8), copies),
        "age": np.tile(survey.heard.ages_s, copies),
    }
    pd.DataFrame(columns).to_parquet(path)
    return path


def run(folder: Path) -> Iterator[Result]:
    model = folder / "model.onnx"
    for name, file in public.MALL.each(r".*\.txt"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(file.getvalue())
    seconds, memory = run_cwtloc("fit", folder / "site1", "-o", model, "--quick")
    yield Result("fit --quick, all mall's traces, memory", memory, "GB", most=2, detail=f"{seconds:.0f} s")
    yield Result("the mall model's size", model.stat().st_size / 1e6, "MB", most=25)

    def measured(copies: int) -> tuple[float, ...]:
        survey = write_copies(folder / "copies.parquet", copies)
        return *run_cwtloc("fit", survey, "-o", model, "--quick"), model.stat().st_size / 1e6

    for (measure, unit), once, tenfold in zip(
        (("time", "s"), ("memory", "GB"), ("model", "MB")), measured(1), measured(10), strict=True
    ):
        detail = f"{once:.3g} {unit} to {tenfold:.3g} {unit}, from Parquet"
        yield Result(
            f"fit --quick at ten times mall (90,000 scans, 40,000 APs): {measure}", tenfold / once, "×", detail=detail
        )
