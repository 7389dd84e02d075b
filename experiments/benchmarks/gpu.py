"""Features and training on a GPU, against the CPU. Without a GPU it measures nothing."""

import sys
from collections.abc import Iterator
from pathlib import Path

import torch

from cwtloc.datasets import public
from cwtloc.features import PaperNormalisation, Scalogram
from cwtloc.research.runs.record import find_runs
from cwtloc.wavelets import morse
from experiments.benchmarks.measuring import Result, side_by_side
from experiments.benchmarks.reference import CHECKOUT, seconds_of

SCANS = 16_384  # enough that launching the kernels is a small part
RUNS_ON_ONE_CARD = 4


def scalograms(device: str) -> Iterator[Result]:
    signal = PaperNormalisation()(torch.tensor(public.uji().rssi[:SCANS])).to(device)
    paper = Scalogram(
        signal.shape[1], morse(20, 3), voices=10, octaves=None, padding="reflect", scaling="max", max_width=128
    )
    for name, feature in (("A", paper.to(device)), ("A_tuned", Scalogram(signal.shape[1], morse()).to(device))):
        seconds = side_by_side({name: lambda feature=feature: feature(signal)[-1].sum().item()})[name]  # type: ignore[misc]
        yield Result(f"{name}'s scalograms of uji", len(signal) / seconds / 1e6, "million scans a second", least=5)


def training(folder: Path, device: str, *overrides: str) -> Iterator[Result]:
    def steps_a_second(name: str, *own: str) -> float:
        """Summed over runs that share the device, and without the time to start."""
        command = [sys.executable, "-m", "cwtloc", "train", "-m", "data=uji", "logger=none", *overrides, *own]
        seconds_of(["env", "OMP_NUM_THREADS=2", *command], CHECKOUT, folder / name)
        return sum(run.record.budget.steps / (run.record.budget.seconds or 1) for run in find_runs(folder / name))

    on_cpu = steps_a_second("cpu", "trainer=cpu")
    side_by_side_runs = [
        f"seed=range({RUNS_ON_ONE_CARD})",
        "hydra/launcher=joblib",
        f"hydra.launcher.n_jobs={RUNS_ON_ONE_CARD}",
    ]
    ways = {
        "plain": [],
        "with CUDA graphs": ["compile=cuda_graphs"],
        f"{RUNS_ON_ONE_CARD} runs at once": side_by_side_runs,
    }
    for way, own in ways.items():
        rate = steps_a_second(way, f"trainer={device}", *own)
        detail = f"{rate:,.0f} steps a second against {on_cpu:,.0f}"
        yield Result(f"training A_tuned on uji, {way}", rate / on_cpu, "× two cores' speed", least=20, detail=detail)


def run(folder: Path) -> Iterator[Result]:
    if torch.cuda.is_available():
        yield from scalograms("cuda")
        yield from training(folder, "gpu")
