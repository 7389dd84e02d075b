"""Timing, and results with their targets."""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil


@dataclass(frozen=True)
class Result:
    what: str
    value: float
    unit: str
    least: float | None = None
    most: float | None = None
    detail: str = ""

    def cells(self) -> list[str]:
        target = met = ""
        if self.least is not None:
            target, met = f"at least {self.least:g}", "yes" if self.value >= self.least else "NO"
        if self.most is not None:
            target, met = f"at most {self.most:g}", "yes" if self.value <= self.most else "NO"
        return [self.what, f"{self.value:.3g} {self.unit}", target, met, self.detail]


def side_by_side(contenders: dict[str, Callable[[], object]], rounds: int = 7) -> dict[str, float]:
    """Each one's median seconds. They take turns, so that a slow spell hits all alike."""
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(rounds + 1):
        for name, work in contenders.items():
            started = time.perf_counter()
            work()
            times[name].append(time.perf_counter() - started)
    return {name: float(np.median(taken[1:])) for name, taken in times.items()}


def run_cwtloc(*arguments: object, output: Path | None = None, refusal: str = "") -> tuple[float, float]:
    """The command's seconds, and its peak resident memory in GB, sampled every 20 ms. It must say any refusal."""
    started, peak = time.perf_counter(), 0
    command = [sys.executable, "-m", "cwtloc", *map(str, arguments)]
    with Path(output or os.devnull).open("wb") as out, tempfile.TemporaryFile() as errors:
        process = psutil.Popen(command, stdout=out, stderr=errors)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, process.memory_info().rss)
            time.sleep(0.02)
        errors.seek(0)
        said = errors.read().decode()
        if bool(process.returncode) != bool(refusal) or refusal not in said:
            raise RuntimeError(said[-2000:])
    return time.perf_counter() - started, peak / 1e9
