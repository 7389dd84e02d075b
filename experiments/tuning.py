"""The search behind the `_tuned` presets: python -m experiments.tuning [METHOD...]

Every method gets the same number of trials. Each trial changes one setting of the best so far, and is scored on
the validation scans of three surveys that no published figure is tested on. It rewrites the method's files in conf/.
"""

import argparse
import itertools
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from omegaconf import OmegaConf
from scipy.stats import gmean

from cwtloc.datasets.hard_cases import uji_block
from cwtloc.research.config.running import run_overrides
from cwtloc.research.config.settings import CONFIG_DIR
from cwtloc.survey.survey import Survey, merge

TRIALS = 24
RESULTS = Path(__file__).with_name("results") / "tuning"
Settings = dict[str, Any]
Choice = list[Settings]  # alternatives, the first of which the search starts from


def one_of(key: str, *values: Any) -> Choice:
    return [{key: value} for value in values]


def pairs_of(first: str, second: str, *pairs: tuple[Any, Any]) -> Choice:
    return [dict(zip((first, second), pair, strict=True)) for pair in pairs]


# What the paper states stays: its normalisation, one noisy copy, Eq. 1, 16 components and 2,500 hidden nodes.
MORSE = [pairs_of("wavelet.beta", "wavelet.gamma", (20, 3), (3, 3), (1, 2), (0.5, 1), (0.25, 1))]
MORLET = [one_of("wavelet.real", False, True)]
BANK = [
    pairs_of("features.voices", "features.octaves", (1.5, 4), (1, 3), (3, 4), (4, 2)),
    one_of("features.padding", "zero", "reflect"),
]
SCALING = [one_of("features.scaling", "standard", "none", "log")]
IMAGE = [*BANK, *SCALING, one_of("features.max_width", 1024)]
PSD = [
    *BANK,
    one_of("features.window", 1, 2, 4),
    one_of("features.decibels", False, True),
    one_of("features.max_windows", 128, 32),
]
CNN = [
    one_of("model.pool_width", False, True),
    one_of("model.depth", 10, 11, 15),
    one_of("model.dropout", 0.2, 0.5),
    one_of("model.width", 8, 16),
    one_of("model.hidden", 128, 256),
]
TRAINING = [
    one_of("augment.sigma_db", None, 1, 2),
    one_of("training.optimizer.lr", 0.002, 0.0007, 0.005),
    one_of("training.optimizer.weight_decay", 0.01, 0.3),
    one_of("training.patience", 8, 14),
]
# How positions are taught during this search. tuning_targets.py then chooses it for the presets.
POSITIONS = {"decode.softness": 0.35, "decode.least_softness_m": 1.2}


@dataclass(frozen=True)
class Space:
    """`groups` are the literal config options that the choices alter."""

    about: str
    groups: dict[str, str]
    choices: list[Choice]


def _space(about: str, model: str, features: str, wavelet: str | None, choices: list[Choice]) -> Space:
    groups = {"wavelet": wavelet, "features": features, "augment": "awgn", "model": model, "training": "early_stopping"}
    return Space(about, {group: option for group, option in groups.items() if option}, [*choices, *TRAINING])


SPACES = {
    "A": _space("CNN on the Morse scalogram", "cnn", "scalogram", "morse", [*MORSE, *IMAGE, *CNN]),
    "B": _space("CNN on the Morlet scalogram", "cnn", "scalogram", "morlet", [*MORLET, *IMAGE, *CNN]),
    "C": _space("ANN on the Morse PSD", "ann", "psd", "morse", [*MORSE, *PSD]),
    "D": _space("ANN on the Morlet PSD", "ann", "psd", "morlet", [*MORLET, *PSD]),
    "G": _space("CNN on the padded vector's FFT", "cnn", "rssi_fft", None, [*SCALING, *CNN]),
    "cnn_rssi": _space("CNN on the readings", "cnn", "rssi", None, [*SCALING, *CNN]),
    "ann_rssi": _space("ANN on the readings", "ann", "rssi", None, SCALING),
}


def uji_building() -> Survey:
    """Training scans of one building: one phone's to learn from, and another's to validate on."""
    first, second = (survey.take(slice(None, None, 2)) for survey in uji_block())
    part = np.where(np.arange(len(second)) % 10, "validation", "test")  # a run needs a test set, which goes unused
    return replace(merge([first, replace(second, labels=second.labels.assign(part=part))]), name="uji, one building")


def validation_errors(space: Space, settings: Settings, building: Survey) -> dict[str, float]:
    overrides = ["~experiment", "runs_dir=runs/tuning", "logger=csv"]
    overrides += [f"{group}={option}" for group, option in space.groups.items()]
    overrides += [f"++{key}={'null' if value is None else value}" for key, value in (settings | POSITIONS).items()]
    library = ["data=library_small", "data.floor=5", "split.test_share=0.07", "split.validation_share=0.35"]
    runs = {
        "library floor 5, share wrong": run_overrides([*overrides, *library]),
        "the same with 7 APs, share wrong": run_overrides([*overrides, *library, "data.access_points=7"]),
        "uji building, m": run_overrides(overrides, building),
    }
    return {name: run.metrics["val_error"] for name, run in runs.items()}


def changes(space: Space) -> Iterator[Settings]:
    """No change; each alternative in turn; then, for a small space, two at a time."""
    singles = [alternative for choice in space.choices for alternative in choice[1:]]
    yield from ({}, *singles)
    everything, rng = [alternative for choice in space.choices for alternative in choice], np.random.default_rng(0)
    while True:
        first, second = rng.choice(len(everything), 2, replace=False)
        yield everything[first] | everything[second]


def search(space: Space, trials: int = TRIALS) -> tuple[Settings, pd.DataFrame]:
    """The best settings, and a row for each trial."""
    best = {key: value for choice in space.choices for key, value in choice[0].items()}
    least, tried, rows, building = np.inf, [], [], uji_building()
    candidates = (best | change for change in changes(space))
    for settings in itertools.islice((each for each in candidates if each not in tried), trials):
        tried.append(settings)
        errors = validation_errors(space, settings, building)
        score = gmean(list(errors.values()))
        rows.append({**settings, **errors, "geometric mean": score, "best so far": score < least})
        print(len(rows), f"{score:.3f}", settings, file=sys.stderr, flush=True)
        if score < least:
            best, least = settings, score
    return best, pd.DataFrame(rows)


def write_preset(name: str, space: Space, settings: Settings, folder: Path = CONFIG_DIR) -> None:
    """A file for each group, so that `features=…` and the like replace a tuned part whole."""
    chosen = OmegaConf.create()
    for key, value in settings.items():
        OmegaConf.update(chosen, key, value)
    for group, option in space.groups.items():
        values = OmegaConf.to_yaml(chosen[group]) if group in chosen else ""
        (folder / group / option).mkdir(parents=True, exist_ok=True)
        text = f"# Written by `make tuning`.\ndefaults: [/{group}/{option}@_here_, _self_]\n{values}"
        (folder / group / option / f"{name}_tuned.yaml").write_text(text, encoding="utf-8")
    lines = ["# @package _global_", f"# {space.about}, with noise, as `make tuning` chose and wrote it.", "defaults:"]
    lines += [
        "  - tuned/positions",
        *(f"  - override /{group}: {option}/{name}_tuned" for group, option in space.groups.items()),
    ]
    text = "\n".join([*lines, ""])
    (folder / "experiment").mkdir(exist_ok=True)
    (folder / "experiment" / f"{name}_tuned.yaml").write_text(text, encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", metavar="METHOD", help=f"default: {' '.join(SPACES)}")
    RESULTS.mkdir(exist_ok=True)
    for name in parser.parse_args().methods or SPACES:
        settings, table = search(SPACES[name])
        table.round(4).to_csv(RESULTS / f"{name}.csv", index=False, lineterminator="\n")
        write_preset(name, SPACES[name], settings)


if __name__ == "__main__":
    main()
