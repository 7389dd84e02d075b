"""One progress bar for a whole training."""

from typing import Any

import pytorch_lightning as pl
from tqdm import tqdm


class Progress(pl.Callback):
    """Counts steps, and shows the scores of the latest validation round."""

    def __init__(self, title: str) -> None:
        self.title = title

    def on_train_start(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        self.bar = tqdm(desc=self.title, total=trainer.max_steps, unit="step", leave=False, mininterval=1, disable=None)

    def on_train_batch_end(self, *args: Any, **kwargs: Any) -> None:
        self.bar.update()

    def on_validation_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        scores = {name: f"{value:.3f}" for name, value in trainer.callback_metrics.items() if name != "val/loss"}
        self.bar.set_postfix(scores, refresh=False)

    def on_train_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        self.bar.close()
