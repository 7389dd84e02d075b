"""How the tuned presets are taught positions, a task that the paper lacks: python -m experiments.tuning_targets

It is chosen once for all methods, with A_tuned, on validation scans. It rewrites the file that the presets share.
"""

import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.stats import gmean

from cwtloc.research.config.running import run_overrides
from cwtloc.research.config.settings import CONFIG_DIR
from experiments.tuning import POSITIONS, RESULTS, uji_building

SOFTNESSES = (0.35, 0.7, 1.2)
DISTANCE_WEIGHTS = (0, 1)
SEEDS = (0, 1)


def main() -> None:
    whole = uji_building()
    # A phone is rarely on a surveyed point, so the second survey lacks a third of them.
    kept = (whole.labels["part"] != "train").to_numpy() | (whole.groups("floor", "x", "y") % 3 > 0)
    surveys, rows = (whole, replace(whole.take(kept), name="uji, one building, two thirds of its points")), []
    for softness, weight in itertools.product(SOFTNESSES, DISTANCE_WEIGHTS):
        settings = POSITIONS | {"decode.softness": softness, "decode.distance_weight": weight}
        overrides = ["runs_dir=runs/tuning", "logger=csv", *(f"{key}={value}" for key, value in settings.items())]
        errors = {
            f"{survey.name}, m": np.mean(
                [run_overrides([*overrides, f"seed={seed}"], survey).metrics["val_error"] for seed in SEEDS]
            )
            for survey in surveys
        }
        rows.append({**settings, **errors, "geometric mean": gmean(list(errors.values()))})
    table = pd.DataFrame(rows)
    table.round(4).to_csv(RESULTS / "positions.csv", index=False, lineterminator="\n")
    best = table.loc[table["geometric mean"].idxmin()].filter(like="decode.")
    lines = ["# @package _global_", "# Written by `make tuning`.", "decode:"]
    lines += [f"  {key.removeprefix('decode.')}: {value:g}" for key, value in best.items()]
    (CONFIG_DIR / "experiment" / "tuned" / "positions.yaml").write_text("\n".join([*lines, ""]), encoding="utf-8")


if __name__ == "__main__":
    main()
