"""`cwtloc predict` on 200,000 simulated scans of 2,000 APs, and on a tenth of them."""

import sys
from collections.abc import Iterator
from pathlib import Path

from experiments.benchmarks.measuring import Result, run_cwtloc
from experiments.benchmarks.reference import COMMIT, seconds_of, trees
from experiments.benchmarks.synthetic import write_long, write_wide

SCANS, POINTS, ACCESS_POINTS = 200_000, 1000, 2000


def run(folder: Path) -> Iterator[Result]:
    model, scans = folder / "model.onnx", folder / "scans.csv"
    run_cwtloc("fit", write_long(folder / "survey.csv", 6000, POINTS, ACCESS_POINTS), "-o", model, "--quick")
    for layout, write in (("long", write_long), ("wide", write_wide)):
        (small, _), (large, memory) = (
            run_cwtloc("predict", model, write(scans, count, POINTS, ACCESS_POINTS)) for count in (SCANS // 10, SCANS)
        )
        what = f"predict, 200,000 × 2,000, {layout} CSV"
        if write is write_long:
            yield _against_reference(folder, scans, large)
        yield Result(f"{what}, memory", memory, "GB", most=6)
        yield Result(
            f"{what}, time against a tenth", large / small, "×", most=12, detail=f"{small:.0f} s to {large:.0f} s"
        )


def _against_reference(folder: Path, scans: Path, seconds: float) -> Result:
    """That commit makes its own model of the same survey."""
    tree, command = trees(folder)[COMMIT], [sys.executable, "-m", "cwtloc"]
    seconds_of([*command, "fit", "survey.csv", "-o", "earlier.onnx", "--quick"], tree, folder)
    earlier = seconds_of([*command, "predict", "earlier.onnx", str(scans)], tree, folder)
    detail = f"{seconds:.0f} s against {earlier:.0f} s"
    return Result(
        "predict, 200,000 × 2,000, long CSV", earlier / seconds, f"× faster than {COMMIT}", least=3, detail=detail
    )
