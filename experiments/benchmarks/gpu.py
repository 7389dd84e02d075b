"""Features and training on a GPU, against the CPU. Without a GPU it measures nothing."""

import os
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from unittest.mock import patch

import ssqueezepy
import torch

from cwtloc.datasets import public
from cwtloc.features import PaperNormalisation, Scalogram
from cwtloc.research.runs.record import find_runs
from cwtloc.wavelets import centre_frequencies, morse
from experiments.benchmarks.measuring import Result, side_by_side
from experiments.benchmarks.reference import CHECKOUT, seconds_of

SCANS = 16_384  # enough that launching the kernels is a small part
BATCH = 4096  # for ssqueezepy, whose padded complex arrays then take a few GB
CPU_STEPS = 1300  # two epochs, with their validations
RUNS_ON_ONE_CARD = 4


def scalograms() -> Iterator[Result]:
    """The target is five million scans a second, or ten times ssqueezepy's own GPU path if that is less."""
    signal = PaperNormalisation()(torch.tensor(public.uji().rssi[:SCANS])).cuda()
    paper = Scalogram(
        signal.shape[1], morse(20, 3), voices=10, octaves=None, padding="reflect", scaling="max", max_width=128
    )
    for name, feature in (("A", paper.cuda()), ("A_tuned", Scalogram(signal.shape[1], morse()).cuda())):
        scales = paper.cwt.wavelet.peak_frequency / centre_frequencies(signal.shape[1], rows=feature.cwt.rows)
        with patch.dict(os.environ, SSQ_GPU="1"):
            wavelet = ssqueezepy.Wavelet(("gmw", {"beta": 20, "gamma": 3, "dtype": "float32"}))
            theirs = partial(ssqueezepy.cwt, wavelet=wavelet, scales=scales, nan_checks=False)
            contenders = {
                "cwtloc": lambda feature=feature: feature(signal)[-1].sum().item(),
                "ssqueezepy": lambda theirs=theirs: (
                    [theirs(part)[0].abs() for part in signal.split(BATCH)][-1][-1].sum().item()
                ),
            }
            ours, others = (len(signal) / seconds / 1e6 for seconds in side_by_side(contenders).values())  # type: ignore[arg-type]
        detail = f"ssqueezepy's magnitudes alone: {others:.3g} million; on {torch.cuda.get_device_name()}"
        yield Result(
            f"{name}'s scalograms of uji",
            ours,
            "million scans a second",
            least=min(5, round(10 * others, 2)),
            detail=detail,
        )


def training(folder: Path, device: str, *overrides: str) -> Iterator[Result]:
    def steps_a_second(name: str, *own: str) -> float:
        """Summed over runs that share the device, and without the time to start."""
        command = [sys.executable, "-m", "cwtloc", "train", "-m", "data=uji", "logger=none", *overrides, *own]
        seconds_of(["env", "OMP_NUM_THREADS=2", *command], CHECKOUT, folder / name)
        return sum(run.record.budget.steps / (run.record.budget.seconds or 1) for run in find_runs(folder / name))

    on_cpu = steps_a_second("cpu", "trainer=cpu", f"training.max_steps={CPU_STEPS}")
    side_by_side_runs = [
        f"seed=range({RUNS_ON_ONE_CARD})",
        "hydra/launcher=joblib",
        f"hydra.launcher.n_jobs={RUNS_ON_ONE_CARD}",
    ]
    ways = {
        "plain": [],
        "with CUDA graphs": ["cuda_graphs=true"],
        f"{RUNS_ON_ONE_CARD} runs at once, with CUDA graphs": ["cuda_graphs=true", *side_by_side_runs],
    }
    for way, own in ways.items():
        rate = steps_a_second(way, f"trainer={device}", *own)
        detail = f"{rate:,.0f} steps a second against {on_cpu:,.0f}"
        yield Result(f"training A_tuned on uji, {way}", rate / on_cpu, "× two cores' speed", least=20, detail=detail)


def run(folder: Path) -> Iterator[Result]:
    if torch.cuda.is_available():
        yield from scalograms()
        yield from training(folder, "gpu")
