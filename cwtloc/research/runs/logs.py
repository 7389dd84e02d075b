"""Mirroring a run to W&B or to CSV."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from pytorch_lightning.loggers import CSVLogger, Logger, WandbLogger

from cwtloc.locating.evaluation.predictions import finest_name
from cwtloc.locating.evaluation.scores import confusion_counts
from cwtloc.research.runs.record import CURVES

MAX_TAG_LENGTH = 64
IMAGE_ZOOM = 6


@dataclass(frozen=True)
class Dashboard:
    """What tells a run from the others on a dashboard.

    Attributes:
        choices: The option taken in each config group, such as `{"wavelet": "morse"}`.
    """

    method: str
    case: str
    seed: int
    choices: dict[str, str]
    config: dict[str, Any]


class CsvLog:
    """Writes the curves to `curves/metrics.csv` in the run's folder."""

    @contextmanager
    def open(self, folder: Path, dashboard: Dashboard) -> Iterator[Logger]:
        shutil.rmtree(folder / CURVES, ignore_errors=True)  # an interrupted run's
        yield CSVLogger(folder, name="", version=CURVES)

    def results(self, metrics: dict[str, Any], predictions: pd.DataFrame, samples: dict[str, np.ndarray]) -> None:
        """The run's folder already holds them."""


@dataclass
class WandbLog:
    """One W&B run per job. Offline, it sends nothing anywhere."""

    project: str = "cwtloc"
    entity: str | None = None
    offline: bool = True

    @contextmanager
    def open(self, folder: Path, dashboard: Dashboard) -> Iterator[Logger]:
        if self.offline:
            # Without the second, W&B still reports errors home.
            os.environ.update(WANDB_MODE="offline", WANDB_ERROR_REPORTING="false")
        os.environ.setdefault("WANDB_SILENT", "true")
        import wandb

        tags = [f"{group}:{option}"[:MAX_TAG_LENGTH] for group, option in dashboard.choices.items()]
        self._run = wandb.init(
            project=self.project,
            entity=self.entity,
            dir=folder,
            name=f"{dashboard.method}, seed {dashboard.seed}",
            group=dashboard.method,
            job_type=dashboard.case[:MAX_TAG_LENGTH],
            tags=tags,
            config={**dashboard.choices, "seed": dashboard.seed, "settings": dashboard.config},
            settings=wandb.Settings(console="off", x_disable_stats=True, x_disable_meta=True, disable_git=True),
        )
        with self._run:  # finishes the run, or else a sweep's jobs would share one
            yield WandbLogger(experiment=self._run)

    def results(self, metrics: dict[str, Any], predictions: pd.DataFrame, samples: dict[str, np.ndarray]) -> None:
        import wandb

        media: dict[str, Any] = {}
        if (name := finest_name(predictions)) is not None:
            cells = confusion_counts(predictions, name).set_axis(["Actual", "Predicted", "nPredictions"], axis=1)
            media["confusion_matrix"] = wandb.plot_table(
                "wandb/confusion_matrix/v1",
                wandb.Table(dataframe=cells),
                {column: column for column in cells},
                {"title": f"Confusion between {name}s"},
            )
        for kind in ("plain", "augmented"):
            if kind in samples:
                media[f"features/{kind}"] = [
                    wandb.Image(_coloured(image), caption=str(place))
                    for image, place in zip(samples[kind], samples["places"], strict=True)
                ]
        numbers = {name: value for name, value in metrics.items() if not isinstance(value, str | bool)}
        self._run.log({**numbers, **media})


def _coloured(image: np.ndarray) -> np.ndarray:
    scaled = (image - image.min()) / (np.ptp(image) or 1)
    return colormaps["viridis"](scaled, bytes=True)[..., :3].repeat(IMAGE_ZOOM, 0).repeat(IMAGE_ZOOM, 1)
