"""The whole model, from raw dBm to a place. The same modules train, test and export."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from cwtloc.errors import UserError
from cwtloc.files import atomic_path
from cwtloc.inference.places import Places
from cwtloc.models.decoder import Decoder
from cwtloc.survey.survey import Survey
from cwtloc.training.method import Method
from cwtloc.training.targets import neighbourhood

CHECKPOINT_FORMAT = 1
SCANS_PER_BATCH = 256
ANSWER_OUTPUTS = ("place", "position", "confidence", "radius_m")


class Pipeline(nn.Module):
    ceiling: Tensor  # (access_points,) dBm: an AP heard above this has moved, and must not drown the others

    def __init__(self, method: Method, task: str, num_access_points: int, places: Places) -> None:
        super().__init__()
        self.register_buffer("ceiling", torch.zeros(num_access_points))
        self.normalise = method.normalise
        self.features = method.features(num_access_points=num_access_points)
        self.feature_shape = self._feature_shape(num_access_points)
        self.network = method.model(input_shape=self.feature_shape, num_places=len(places))
        self.vote = method.vote(num_access_points=num_access_points, num_places=len(places)) if method.vote else None
        self.decoder = Decoder(
            torch.tensor(places.positions_m, dtype=torch.float32),
            torch.tensor(places.levels),
            torch.tensor(places.labels),
            anywhere=task == "position",
            spacing_m=neighbourhood(places, 3)[1],
            top_k=method.decoding.top_k,
        )

    @torch.no_grad()
    def _feature_shape(self, num_access_points: int) -> tuple[int, ...]:
        return tuple(self.features.eval()(torch.zeros(2, num_access_points)).shape[1:])

    @property
    def device(self) -> torch.device:
        return self.decoder.positions.device

    def featurise(self, rssi: Tensor) -> Tensor:
        """(batch, access_points) dBm, NaN where unheard, to (batch, *feature_shape)."""
        return self.features(self.normalise(rssi))

    def capped(self, rssi: Tensor) -> Tensor:
        return torch.where(rssi > self.ceiling, self.ceiling, rssi)

    def network_probabilities(self, rssi: Tensor) -> Tensor:
        return self.network(self.featurise(rssi)).softmax(dim=1)

    def forward(self, rssi: Tensor) -> dict[str, Tensor]:
        """(batch, access_points) dBm, NaN where unheard, to the decoder's outputs."""
        rssi = self.capped(rssi)
        probabilities = self.network_probabilities(rssi)
        if self.vote is None:
            return self.decoder(probabilities)
        nearest = self.vote.nearest(rssi)
        return {**self.decoder(self.vote.blend(probabilities, nearest)), "distance": nearest.strangeness}


@dataclass(frozen=True, eq=False)
class Model:
    """A pipeline with the names of its inputs and outputs."""

    pipeline: Pipeline
    task: str
    access_points: list[str]
    places: Places

    def readings(self, survey: Survey) -> Tensor:
        """(scans, access_points) dBm in the model's order, on its device."""
        return torch.from_numpy(survey.readings(self.access_points)).to(self.pipeline.device)

    @torch.no_grad()
    def outputs(self, survey: Survey, names: tuple[str, ...] = ANSWER_OUTPUTS) -> dict[str, np.ndarray]:
        self.pipeline.eval()
        batches = (self.pipeline(rssi) for rssi in self.readings(survey).split(SCANS_PER_BATCH))
        kept = [{name: batch[name].cpu().numpy() for name in names} for batch in batches]
        return {name: np.concatenate([batch[name] for batch in kept]) for name in names}

    def answers(self, survey: Survey) -> pd.DataFrame:
        return self.places.answers(self.outputs(survey))

    def save(self, path: Path) -> None:
        """Write a checkpoint of tensors and plain values only."""
        content = {
            "format_version": CHECKPOINT_FORMAT,
            "task": self.task,
            "access_points": self.access_points,
            "state_dict": self.pipeline.state_dict(),
            **self.places.to_json(),
        }
        with atomic_path(path) as scratch:
            torch.save(content, scratch)

    @classmethod
    def load(cls, path: Path, method: Method) -> Self:
        content: dict[str, Any] = torch.load(path, map_location="cpu", weights_only=True)
        if content["format_version"] > CHECKPOINT_FORMAT:
            raise UserError(f"{path} was made by a newer cwtloc: upgrade cwtloc to read it.")
        places = Places.from_json(content)
        pipeline = Pipeline(method, content["task"], len(content["access_points"]), places)
        # Remembered scans and trees have sizes that only the checkpoint knows.
        for name, buffer in list(pipeline.named_buffers()):
            if name in content["state_dict"]:
                buffer.resize_(content["state_dict"][name].shape)
        pipeline.load_state_dict(content["state_dict"])
        return cls(pipeline.eval(), content["task"], content["access_points"], places)
