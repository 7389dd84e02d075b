"""Prints the study's table as CSV. With `training`, it tests on half of the training runs, to choose settings."""

import asyncio
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from cwtloc.server.inputs import espresense, theengs
from experiments.receivers import baselines, sites
from experiments.receivers.replay import replay

WEAKER_DB = -8.0  # about a watch beside a phone
LEAST_STAY_S = 10


def _delays_s(site: sites.Site, answers: pd.DataFrame) -> Iterator[float]:
    """From each entry into a room that the device stays in, until its event; NaN if none comes meanwhile."""
    for _, walk in answers.groupby("walk"):
        rooms = pd.Series(site.room_at(walk["truth"].to_numpy()), walk.index)
        for _, stay in list(rooms.groupby((rooms != rooms.shift()).cumsum()))[1:]:
            is_there = (walk["room"][stay.index] == stay).to_numpy()
            if len(stay) >= LEAST_STAY_S:
                yield float(is_there.argmax()) if is_there.any() else np.nan


def _scores(site: sites.Site, answers: pd.DataFrame) -> dict[str, object]:
    errors_m, delays_s = (
        (answers["position"] - answers["truth"]).abs(),
        pd.Series(_delays_s(site, answers), dtype=float),
    )
    return {
        "Mean error, m": f"{errors_m.mean():.2f}",
        "Radius holds, %": f"{100 * (errors_m <= answers['radius_m'].astype(float)).mean():.0f}",
        "No position, %": f"{100 * errors_m.isna().mean():.0f}",
        "Median delay of an event, s": f"{delays_s.median():.0f}",
        "Entries with an event": f"{delays_s.count()} of {len(delays_s)}",
    }


def _rows(site: sites.Site, on_training: bool) -> Iterator[dict[str, object]]:
    training, test = site.runs("train"), site.runs("test")
    training, test = (training[::2], training[1::2][:40]) if on_training else (training, test)
    for boards, sending, lasts_s, lag_s in (
        ("Every packet", pd.DataFrame, theengs.LASTS_S, 0),
        ("ESPresense, simulated", sites.as_espresense, espresense.LASTS_S, espresense.LAG_S),
    ):
        walks = [(run, sending(run)) for run in test]
        survey = [sites.scans_of(site, run, sending(run), lasts_s, lag_s) for run in training]
        case = {"Site": site.name, "Reports": boards}
        for method, errors_m in baselines.errors_m(
            site, survey, [sites.scans_of(site, *each, lasts_s) for each in walks]
        ).items():
            yield case | {"Method": method, "Mean error, m": f"{errors_m.mean():.2f}"}
        for method, recorded in (("Positions of receivers", []), ("Surveyed", survey)):
            with tempfile.TemporaryDirectory() as folder:
                answers = asyncio.run(replay(Path(folder), site, recorded, walks, [0.0, WEAKER_DB], bool(lag_s)))
            yield case | {"Method": method} | _scores(site, answers[answers["gain_db"] == 0])
            if recorded:
                yield (
                    case
                    | {"Method": f"Surveyed, with a tag {-WEAKER_DB:g} dB weaker"}
                    | _scores(site, answers[answers["gain_db"] < 0])
                )


if __name__ == "__main__":
    table = [row for site in (sites.warsaw_flat(), sites.bogazici()) for row in _rows(site, "training" in sys.argv)]
    print(pd.DataFrame(table).to_csv(index=False), end="")
