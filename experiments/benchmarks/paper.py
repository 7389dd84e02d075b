"""`make paper` against the reference commit's: its time, and whether its scores stay within the seeds' spread."""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from cwtloc.research.comparison.cases import cases_of
from cwtloc.research.comparison.findings import Finding, corrected
from cwtloc.research.runs.record import find_runs
from experiments.benchmarks.measuring import Result
from experiments.benchmarks.reference import COMMIT, seconds_of, trees


def run(folder: Path) -> Iterator[Result]:
    times = {}
    for name, tree in trees(folder).items():
        command = ["make", "-f", str(tree / "Makefile"), "paper", f"BIN={Path(sys.executable).parent}", "READY="]
        times[name] = seconds_of(command, tree, folder / f"runs-{name}")
    detail = f"{times['now']:.0f} s against {times[COMMIT]:.0f} s"
    yield Result("make paper", times["now"] / times[COMMIT], f"× {COMMIT}'s time", most=0.5, detail=detail)
    yield from accuracy(folder / f"runs-{COMMIT}", folder / "runs-now")


def accuracy(earlier: Path, now: Path) -> Iterator[Result]:
    """Each method on each survey is paired with its earlier self."""
    before = {(case.title, pool.name): pool for case in cases_of(find_runs(earlier)) for pool in case.pools}
    pairs = [(case, pool, before[case.title, pool.name]) for case in cases_of(find_runs(now)) for pool in case.pools]
    findings = corrected([Finding("", case, new, old, case.difference(new, old)) for case, new, old in pairs])
    changes = [100 * finding.difference.mean for finding in findings]
    spread = np.sqrt(np.mean([pool.values(case.metric).var(ddof=1) for case, _, pool in pairs if pool.seeds > 1]))
    detail = f"from {min(changes):+.1f} to {max(changes):+.1f}; seeds spread by {100 * spread:.1f}"
    yield Result(
        f"its {len(changes)} scores' mean change", float(np.mean(changes)), "points", least=-0.5, detail=detail
    )
    worse = [f"{each.first.name} on {each.case.title}" for each in findings if each.corrected_verdict == "reversed"]
    yield Result(
        "scores that are clearly worse, allowing for their number", len(worse), "", most=0, detail="; ".join(worse)
    )
