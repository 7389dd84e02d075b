"""Rounding denormal numbers to zero while a network steps. Tiny probabilities otherwise slow a CPU severalfold."""

from typing import Any

import pytorch_lightning as pl
import torch


class FlushDenormalsModule(pl.LightningModule):
    """Only within a step, since the setting holds for the whole thread, and SciPy's KDTree can crash under it."""

    def optimizer_step(self, *arguments: Any, **named: Any) -> None:
        torch.set_flush_denormal(True)
        try:
            with torch.autograd.set_multithreading_enabled(False):  # a GPU's own thread costs more than it saves here
                super().optimizer_step(*arguments, **named)  # which runs the forward and backward passes too
        finally:
            torch.set_flush_denormal(False)
