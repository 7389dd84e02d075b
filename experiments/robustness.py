"""The matcher, with and without the network, and its peers on the hard cases.

The matcher's weights never saw the site. The network is trained even where `fit` would skip it, since
this is the evidence for that rule.

python -m experiments.robustness [--cases PATTERN] [--methods EXPERIMENT,...] [OVERRIDE...]
"""

import argparse
import csv
import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from cwtloc.config.build import make_fit
from cwtloc.config.settings import compose_settings
from cwtloc.evaluation.predictions import hits, prediction_table
from experiments.cases import CASES, Case
from experiments.peers import peer_errors

LEFT_OUT = Path(__file__).with_name("matcher")
SURE = 0.8
COLUMNS = {
    "error": "mean error, m",
    "wrong": "rooms wrong, %",
    "holds": "radius holds, %",
    "sure": "right and sure, %",
    "fooled": "unsurveyed and sure, %",
    "unknown": "unknown, %",
}


def scan_results(case: Case, overrides: list[str]) -> pd.DataFrame:
    """A row per held-out scan, with a value for each of `COLUMNS` that applies to it."""
    train, held_out = case
    model = make_fit(compose_settings(overrides), train).model
    table = prediction_table(held_out, model.answers(held_out), model.site.places)
    results = pd.DataFrame({"unknown": 100.0 * (table["status"] == "unknown")})
    if "error_m" in table:
        results = results.assign(error=table["error_m"], holds=100.0 * (table["error_m"] <= table["radius_m"]))
    if "true_room" in table:
        surveyed, right = model.site.places.truth(held_out).label >= 0, hits(table, "room")
        sure = (table["confidence"] >= SURE) & (table["status"] == "ok")
        results["wrong"], results["sure"] = (100 * each.where(surveyed) for each in (1 - right, right * sure))
        results["fooled"] = (100.0 * sure).where(~surveyed)
    return results


def peer_results(draws: list[Case]) -> dict[str, dict[str, float]]:
    """Each kind's best setting over all the draws, on the scans from surveyed rooms."""
    task, errors = "position" if draws[0][0].has("x") else "room", []
    for train, held_out in draws:
        if task == "room":
            held_out = held_out.take(held_out.labels["room"].isin(train.labels["room"]).to_numpy())
        errors.append(peer_errors(train, held_out, task))
    means = pd.DataFrame(errors).mean()
    best = {"best kNN": means.drop("extra trees").min(), "extra trees": means["extra trees"]}
    return {name: {"error": error} if task == "position" else {"wrong": 100 * error} for name, error in best.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", default="")
    parser.add_argument("--methods", default="recommended,matcher,peers")
    parser.add_argument("overrides", nargs="*")
    options = parser.parse_args()
    table = csv.writer(sys.stdout, lineterminator="\n")
    table.writerow(["case", "method", *COLUMNS.values()])
    for name in filter(re.compile(options.cases).search, CASES):
        draws = CASES[name]()
        rows: dict[str, dict[str, float]] = {}
        for method in options.methods.split(","):
            if method == "peers":
                rows |= peer_results(draws)
                continue
            overrides = [
                f"experiment={method}",
                f"matcher.weights='{LEFT_OUT}'",
                "network_pays=null",
                *options.overrides,
            ]
            rows[method] = pd.DataFrame(scan_results(case, overrides).mean() for case in draws).mean().to_dict()
        for method, row in rows.items():
            values = [(row.get(key, np.nan), 2 if key == "error" else 1) for key in COLUMNS]
            table.writerow(
                [name, method, *("" if np.isnan(value) else f"{value:.{places}f}" for value, places in values)]
            )
        sys.stdout.flush()


if __name__ == "__main__":
    main()
