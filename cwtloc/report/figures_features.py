"""Figures of wavelets and features."""

import numpy as np
from matplotlib.figure import Figure

from cwtloc.report.style import COLOURS, labels, pages, panels, wrapped
from cwtloc.research.comparison.cases import Case
from cwtloc.research.comparison.claims import kind, setting

WAVELETS_PER_FIGURE = 20
MOST_SAMPLE_ROWS = 6
FIRST_SHOWN = ("A", "B", "A_tuned", "B_tuned")
_GREEK = {"beta": "β", "gamma": "γ", "mu": "μ"}


def wavelets(cases: list[Case]) -> list[Figure]:
    found = {}
    for pool in (pool for case in cases for pool in case.pools):
        settings = setting(pool, "features", "wavelet")
        if settings and "waveform" in pool.runs[0].samples:
            words = [
                key if value is True else f"{_GREEK.get(key, key)} {value}"
                for key, value in settings.items()
                if key != "_target_" and value is not False
            ]
            order = [value for value in settings.values() if isinstance(value, int | float)]
            family = kind(pool, "features", "wavelet").capitalize()
            found[f"{family}: {', '.join(words)}"] = (family, order), pool.runs[0].samples
    figures = []
    for names, part in pages(sorted(found, key=lambda name: found[name][0]), WAVELETS_PER_FIGURE, "") if found else []:
        note = "Time is in periods of the centre frequency."
        figure, axes = panels(f"The wavelets{part}", note, len(names), 2 if len(names) <= 4 else 4, height_in=1.6)
        for name, axis in zip(names, axes, strict=True):
            cycles, waveform = found[name][1]["cycles"], found[name][1]["waveform"]
            axis.plot(cycles, waveform.real, color=COLOURS[0], label="real part")
            axis.plot(cycles, waveform.imag, color=COLOURS[1], linestyle="--", linewidth=1, label="imaginary part")
            axis.plot(cycles, np.abs(waveform), color=COLOURS[-1], linewidth=1, label="magnitude")
            axis.set_title(wrapped(name, 22))
        figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
        figures.append(figure)
    return figures


def samples(case: Case) -> list[Figure]:
    """Networks' inputs for the same training scans, with their augmented copies."""
    networks = [pool for pool in case.pools if pool.steps() and pool.runs[0].samples]
    if not networks:
        return []
    pools = sorted(networks, key=lambda pool: pool.preset not in FIRST_SHOWN)[:MOST_SAMPLE_ROWS]
    note = f"{len(pools)} of {len(networks)} networks: the paper's first, then the best. " * (
        len(pools) < len(networks)
    )
    note += "A CWT image has access points across, and scales down from the finest."
    figure, axes = panels(f"What the network sees: {case.title}", note, 4 * len(pools), 4, height_in=1.25)
    for row, pool in enumerate(pools):
        arrays = pool.runs[0].samples
        places = labels(map(str, arrays["places"]), 20)
        images = list(zip(places, arrays["plain"], strict=True))
        if "augmented" in arrays:
            images = [each for pair in zip(images, arrays["augmented"], strict=True) for each in _with_copy(*pair)]
        own = axes[4 * row : 4 * row + 4]
        for axis, (title, image) in zip(own, images, strict=False):
            axis.imshow(image, aspect="auto", interpolation="nearest")
            axis.set(xticks=[], yticks=[], title=title)
        for axis in own[len(images) :]:
            axis.set_axis_off()
        own[0].set_ylabel(wrapped(labels([pool.name], 60)[0], 18), rotation=0, ha="right", va="center")
    return [figure]


def _with_copy(plain: tuple[str, np.ndarray], copy: np.ndarray) -> list[tuple[str, np.ndarray]]:
    return [plain, ("its copy", copy)]
