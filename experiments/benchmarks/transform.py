"""CWT magnitudes against ssqueezepy, PyWavelets and ptwt, on one thread each."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import ptwt
import pywt
import ssqueezepy
import torch
from threadpoolctl import threadpool_limits

from cwtloc.datasets import public, simulated
from cwtloc.features import PaperNormalisation
from cwtloc.wavelets import CWT, centre_frequencies, morse
from experiments.benchmarks.measuring import Result, side_by_side

COMPLEX_MORLET = "cmor2.0-0.8"  # the other two libraries have no Morse wavelet
BATCHES = (32, 256)  # the references get whichever suits them


def compare(what: str, rssi: np.ndarray, rows: int, least: float) -> Result:
    signal = PaperNormalisation()(torch.tensor(rssi))
    array = signal.numpy()
    frequencies, wavelet = centre_frequencies(signal.shape[1], rows=rows), morse(20, 3)
    cwt = CWT(wavelet, signal.shape[1], frequencies)
    theirs = ssqueezepy.Wavelet(("gmw", {"beta": 20, "gamma": 3, "dtype": "float32"}))
    scales, morlet_scales = wavelet.peak_frequency / frequencies, 0.8 * 2 * np.pi / frequencies
    libraries = {
        "ssqueezepy": lambda part: np.abs(ssqueezepy.cwt(part, theirs, scales=scales, nan_checks=False)[0]),
        "PyWavelets conv": lambda part: np.abs(pywt.cwt(part, morlet_scales, COMPLEX_MORLET)[0]),
        "PyWavelets fft": lambda part: np.abs(pywt.cwt(part, morlet_scales, COMPLEX_MORLET, method="fft")[0]),
        "ptwt": lambda part: ptwt.cwt(torch.from_numpy(part), morlet_scales, COMPLEX_MORLET)[0].abs(),
    }
    np.testing.assert_allclose(cwt.magnitude(signal), libraries["ssqueezepy"](array), atol=1e-5)

    def in_batches(name: str, size: int) -> Callable[[], object]:
        return lambda: [libraries[name](array[start : start + size]) for start in range(0, len(array), size)]

    contenders = {
        f"{name}, batches of {size}": in_batches(name, size) for name in libraries for size in (*BATCHES, len(array))
    }
    trial = side_by_side(contenders, rounds=1)
    quickest = sorted(trial, key=trial.__getitem__)[:3]
    times = side_by_side({"cwtloc": lambda: cwt.magnitude(signal)} | {name: contenders[name] for name in quickest}, 11)
    best = min(quickest, key=times.__getitem__)
    detail = "; ".join(f"{name}: {1e6 * times[name] / len(array):.1f} µs a scan" for name in ("cwtloc", best))
    return Result(what, times[best] / times["cwtloc"], "× faster", least=least, detail=detail)


def run(folder: Path) -> Iterator[Result]:
    torch.set_num_threads(1)
    with threadpool_limits(1), torch.no_grad():
        yield compare("CWT, 31 APs × 21 scales (simulated scans)", simulated.simulate().rssi[:2048], 21, 5)
        yield compare("CWT, UJIIndoorLoc's 520 APs × 32 scales", public.uji().rssi[::40][:512], 32, 3)
