"""How `cwtloc fit` grows with ten times the scans and with ten times the reference points."""

from collections.abc import Iterator
from pathlib import Path

from experiments.benchmarks.measuring import Result, run_cwtloc
from experiments.benchmarks.synthetic import write_long

SCANS, POINTS, ACCESS_POINTS = 500, 10, 60


def run(folder: Path) -> Iterator[Result]:
    def fit(scans: int, points: int) -> tuple[float, float]:
        return run_cwtloc("fit", write_long(folder / "s.csv", scans, points, ACCESS_POINTS), "-o", folder / "m.onnx")

    base = fit(SCANS, POINTS)
    for what, grown in (("scans", fit(10 * SCANS, POINTS)), ("points", fit(SCANS, 10 * POINTS))):
        for measure, unit, before, after in zip(("time", "memory"), ("s", "GB"), base, grown, strict=True):
            detail = f"{before:.3g} {unit} to {after:.3g} {unit}, from {SCANS} simulated scans of {POINTS} points"
            yield Result(f"fit's {measure} at ten times the {what}", after / before, "×", detail=detail)
