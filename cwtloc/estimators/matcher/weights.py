"""The matcher's pretrained network: an ONNX graph that names the surveys it was trained on."""

import json
import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import onnx
from google.protobuf.message import DecodeError

from cwtloc.errors import UserError

SHIPPED = Path(__file__).with_name("weights.onnx")
METADATA_KEY = "cwtloc_matcher"


@dataclass(frozen=True)
class Weights:
    """`trained_on` has each site with its credit, and `parameters` counts the numbers that pretraining set."""

    content: bytes
    trained_on: dict[str, str]
    parameters: int

    @classmethod
    def parse(cls, content: bytes, source: object) -> Self:
        try:
            model = onnx.load_from_string(content)
            about = json.loads({entry.key: entry.value for entry in model.metadata_props}[METADATA_KEY])
            return cls(content, about["trained_on"], sum(math.prod(each.dims) for each in model.graph.initializer))
        except (DecodeError, KeyError, ValueError) as error:
            raise UserError(f"{source} is not a file of matcher weights: make one with `cwtloc pretrain`.") from error

    def saw(self, survey_name: str) -> bool:
        """Whether that is a public survey, or a part of one, whose training scans made these weights."""
        return re.sub(r"(_small)?(, .*)?$", "", survey_name) in self.trained_on


def weight_files(path: str | None) -> list[Path]:
    named = Path(str(path)).expanduser() if path else SHIPPED
    files = sorted(named.glob("*.onnx")) if named.is_dir() else [named]
    if not files or not files[0].is_file():
        raise UserError(f"There are no matcher weights at {named}: correct matcher.weights.")
    return files


def choose_weights(path: str | None, survey_name: str) -> Weights:
    """From a folder, the first that never saw the survey."""
    choices = [Weights.parse(file.read_bytes(), file) for file in weight_files(path)]
    if path is None or not Path(path).expanduser().is_dir():
        return choices[0]
    for weights in choices:
        if not weights.saw(survey_name):
            return weights
    raise UserError(f"All the weights in {path} saw {survey_name}: add some with `cwtloc pretrain leave_out=[…]`.")
