"""Figures of wavelets and features."""

import numpy as np
from matplotlib.figure import Figure

from cwtloc.report.claims import kind
from cwtloc.report.style import COLOURS, panels, short
from cwtloc.runs.comparison import Case

MOST_WAVELETS = 16
MOST_SAMPLE_ROWS = 6


def wavelets(cases: list[Case]) -> Figure | None:
    found = {}
    for pool in (pool for case in cases for pool in case.pools):
        settings = pool.record.method.settings["features"].get("wavelet")
        if settings and "waveform" in pool.runs[0].samples:
            parameters = ", ".join(f"{key} {value}" for key, value in settings.items() if key != "_target_")
            found[f"{kind(pool, 'features', 'wavelet').capitalize()}: {parameters}"] = pool.runs[0].samples
    if not found:
        return None
    names = sorted(found)[:MOST_WAVELETS]
    figure, axes = panels("The wavelets", len(names), 2 if len(names) <= 4 else 4, height_in=2.2)
    for name, axis in zip(names, axes, strict=True):
        cycles, waveform = found[name]["cycles"], found[name]["waveform"]
        axis.plot(cycles, waveform.real, color=COLOURS[0], label="real part")
        axis.plot(cycles, waveform.imag, color=COLOURS[1], linestyle="--", linewidth=1, label="imaginary part")
        axis.plot(cycles, np.abs(waveform), color=COLOURS[-1], linewidth=1, label="magnitude")
        axis.set(title=name, xlabel="periods of the centre frequency")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def samples(case: Case) -> Figure | None:
    """Scalograms of the same training scans, with and without augmentation."""
    rows: dict[str, tuple[np.ndarray, np.ndarray]] = {}
    pools = [pool for pool in case.pools if pool.runs[0].samples]
    if not pools:
        return None
    pools.sort(key=lambda pool: (kind(pool, "augment") != "GaussianNoise", pool.name))
    for pool in [pool for pool in pools if kind(pool, "features") == "Scalogram"] or pools[:1]:
        arrays, choices = pool.runs[0].samples, pool.record.method.choices
        feature = choices.get("wavelet", choices.get("features", ""))
        rows.setdefault(f"{feature}, plain", (arrays["plain"], arrays["places"]))
        if "augmented" in arrays:
            rows.setdefault(f"{feature}, {choices.get('augment')}", (arrays["augmented"], arrays["places"]))
    shown = list(rows.items())[:MOST_SAMPLE_ROWS]
    columns = min(len(images) for _, (images, _) in shown)
    figure, axes = panels(f"What the network sees: {case.title}", len(shown) * columns, columns, height_in=1.6)
    for row, (name, (images, places)) in enumerate(shown):
        for column in range(columns):
            axis = axes[row * columns + column]
            axis.imshow(images[column], aspect="auto", interpolation="nearest")
            axis.set(xticks=[], yticks=[], title=f"{short(str(places[column]), 30)}: {name}")
    figure.supxlabel("access points, in the model's order", fontsize=9)
    figure.supylabel("scale, finest at the top", fontsize=9)
    return figure
