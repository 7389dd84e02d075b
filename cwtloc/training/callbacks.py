"""The one callback that Lightning lacks."""

import itertools

import pytorch_lightning as pl
from torch.optim.swa_utils import update_bn


class RecomputeBatchNorm(pl.Callback):
    """Measures batch norm's statistics afresh at the end. They trail the weights, which ruins a short training."""

    def __init__(self, batches: int = 8) -> None:
        self.batches = batches

    def on_train_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        epochs = itertools.chain.from_iterable(itertools.repeat(trainer.train_dataloader or (), self.batches))
        batches = map(trainer.precision_plugin.convert_input, itertools.islice(epochs, self.batches))
        update_bn(batches, pl_module)
