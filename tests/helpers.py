import json
import re
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

ROOT = Path(__file__).parent.parent
FIXTURES = Path(__file__).parent / "fixtures"
MODEL = FIXTURES / "model-v1.onnx"
QUICK = ("training.max_steps=8", "training.batch_size=16", "logger=csv")


def wide_table(survey):
    return pd.concat([survey.labels, pd.DataFrame(survey.rssi, columns=survey.access_points)], axis="columns")


def heard(survey, row):
    return {
        name: float(level) for name, level in zip(survey.access_points, survey.rssi[row], strict=True) if level <= 0
    }


def scans_in(survey, room):
    return [heard(survey, row) for row in np.flatnonzero(survey.labels["room"] == room)]


def all_metrics(folder):
    return [json.loads(path.read_text()) for path in sorted(Path(folder).rglob("metrics.json"))]


def trained(survey, *overrides):
    """What `cwtloc train` learns from the survey, with its training side and its test scans."""
    from cwtloc.holdout.fit import fit_method
    from cwtloc.research.config.build import make_experiment, make_method
    from cwtloc.research.config.compose import compose
    from cwtloc.research.train import train_network

    settings = compose([*QUICK, *overrides]).settings
    side, test, _ = make_experiment(settings, survey).split()
    with tempfile.TemporaryDirectory() as folder:
        return fit_method(side, make_method(settings, partial(train_network, settings, Path(folder), None))), side, test


def pipeline_of(fitted):
    return fitted.model.estimators["model"].module


def code_blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.DOTALL)
