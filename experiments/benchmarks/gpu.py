"""Feature throughput on a GPU against the CPU. Without a GPU it measures nothing."""

from collections.abc import Iterator
from pathlib import Path

import torch

from cwtloc.datasets import public, simulated
from cwtloc.features import PaperNormalisation, Scalogram
from cwtloc.survey.survey import Survey
from cwtloc.wavelets import morse
from experiments.benchmarks.measuring import Result, side_by_side


def compare(survey: Survey) -> Result:
    signal = PaperNormalisation()(torch.tensor(survey.rssi[:2048]))
    on_cpu, on_gpu = (Scalogram(signal.shape[1], morse()).to(device) for device in ("cpu", "cuda"))
    copy = signal.cuda()
    times = side_by_side({"CPU": lambda: on_cpu(signal), "GPU": lambda: on_gpu(copy).sum().item()})
    detail = "; ".join(f"{name}: {len(signal) / seconds:,.0f} scans/s" for name, seconds in times.items())
    what = f"scalograms of {survey.name} on {torch.cuda.get_device_name()}"
    return Result(what, times["CPU"] / times["GPU"], "× faster", detail=detail)


def run(folder: Path) -> Iterator[Result]:
    if torch.cuda.is_available():
        yield compare(simulated.simulate())
        yield compare(public.uji())
