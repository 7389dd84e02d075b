"""Run folders with made-up predictions, for testing what reports do with them."""

import json

import numpy as np
import pandas as pd

from cwtloc.locating.evaluation.scores import score
from cwtloc.research.runs import record
from tests.helpers import FIXTURES


def named(rooms, scans, seed=0, right=0.6):
    true = np.repeat(rooms, scans)
    answers = np.where(np.random.default_rng(seed).random(len(true)) < right, true, np.roll(true, scans))
    return pd.DataFrame({"spot": pd.factorize(true)[0], "true_room": true, "room": answers, "confidence": 0.5})


def positions(floors=1, error_m=3.0, scans=400):
    rng, count = np.random.default_rng(0), floors * scans
    truth, miss = rng.uniform(0, [80, 30], (count, 2)), rng.normal(0, error_m, (count, 2))
    floor = np.arange(count) % floors
    table = pd.DataFrame(np.column_stack([truth, truth + miss]), columns=["true_x", "true_y", "x", "y"])
    answered = np.where(rng.random(count) < 0.1, (floor + 1) % floors, floor)
    return table.assign(
        spot=range(count), true_floor=floor.astype(str), floor=answered.astype(str), error_m=np.hypot(*miss.T)
    )


def made_run(folder, table, name="method", **changes):
    facts = json.loads((FIXTURES / "run-v1" / record.RECORD).read_text())
    facts |= {"task": "room", "method": {"name": name, "choices": {}, "settings": {}}}
    facts["survey"]["plan"], facts["budget"]["steps"] = None, 0
    for key, value in changes.items():
        facts[key] = (facts.get(key) or {}) | value if isinstance(value, dict) else value
    table = table.assign(scan=table.get("scan", range(len(table))), visit=0, is_copy=False)
    record.write_scores(folder, table, {"n_train": 10, "n_validation": 0, "n_test": len(table), **score(table)})
    np.savez(folder / record.SAMPLES)
    return record.finish(folder, record.Record(**facts))
