"""The manual's picture of a scan becoming a scalogram: python -m experiments.manual.pictures"""

from pathlib import Path

import numpy as np
import torch
from matplotlib.figure import Figure

from cwtloc.datasets.simulated import simulate
from cwtloc.features import PaperNormalisation, Scalogram
from cwtloc.wavelets import morse

if __name__ == "__main__":
    rssi = simulate("rooms").rssi[:1]
    count, signal = rssi.shape[1], PaperNormalisation()(torch.tensor(rssi))
    figure = Figure((7, 6.4), layout="constrained")
    scan, scaled, *images = figure.subplots(4, sharex=True)
    scan.bar(range(count), np.nan_to_num(rssi[0] + 100), bottom=-100)
    scan.set(title="A simulated scan: one strength for each access point that was heard", ylabel="dBm")
    scaled.plot(signal[0], marker=".")
    scaled.set(title="The signal, in which unheard is 0", ylabel="Strength")
    features = {
        "Its scalogram, with the paper's Morse wavelet": Scalogram(
            count, morse(20, 3), 10, octaves=None, padding="reflect"
        ),
        "Its scalogram, with the tuned Morse wavelet": Scalogram(count, morse()),
    }
    for axes, (title, feature) in zip(images, features.items(), strict=True):
        axes.imshow(feature.magnitudes(signal)[0], aspect="auto", interpolation="nearest")
        axes.set(title=title, ylabel="Scale", yticks=[])
    images[-1].set(xlabel="Access point, sorted by its address")
    figure.savefig(Path(__file__).parents[2] / "docs" / "images" / "scalogram.png", dpi=100)
