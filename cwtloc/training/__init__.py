"""The paper's method as Lightning has it: DataModules that make the features, and the LightningModule."""

from cwtloc.training.datamodule import FingerprintDataModule
from cwtloc.training.module import PlaceClassifier
from cwtloc.training.paper import PSDDataModule, ScalogramDataModule

__all__ = ["FingerprintDataModule", "PSDDataModule", "PlaceClassifier", "ScalogramDataModule"]
