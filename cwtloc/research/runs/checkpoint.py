"""A run's `model.ckpt`: tensors and plain values only."""

import re
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch

from cwtloc.errors import UserError
from cwtloc.estimators.protocol import Site
from cwtloc.files import atomic_path
from cwtloc.locating.fitting.examples import make_decoder
from cwtloc.locating.fitting.fusion import Fusion
from cwtloc.locating.fitting.method import Method
from cwtloc.locating.fitting.model import Model
from cwtloc.locating.inference.decoder import Calibration
from cwtloc.locating.inference.familiarity import Familiarity
from cwtloc.locating.inference.motion import Motion
from cwtloc.survey.places import Places
from cwtloc.training.estimator import FittedNetwork

CHECKPOINT_FORMAT = 3


def save_checkpoint(model: Model, path: Path) -> None:
    states = {name: fitted.state() for name, fitted in model.estimators.items()}
    content = {
        "format_version": CHECKPOINT_FORMAT,
        "task": model.site.task,
        "access_points": model.site.access_points,
        **model.site.places.to_json(),
        "estimators": {
            name: None if state is None else {key: torch.tensor(values) for key, values in state.items()}
            for name, state in states.items()
        },
        "fusion": model.fusion.model_dump(),
        "calibration": model.calibration.model_dump(),
        "max_age_s": model.max_age_s,
        "motion": model.motion.model_dump(),
        "familiarity": model.familiarity and asdict(model.familiarity),
    }
    if isinstance(network := model.estimators.get("model"), FittedNetwork):
        content |= network.checkpoint  # so that `PlaceClassifier.load_from_checkpoint` opens it too
    with atomic_path(path) as scratch:
        torch.save(content, scratch)


def load_checkpoint(path: Path, method: Method) -> Model:
    content: dict[str, Any] = torch.load(path, map_location="cpu", weights_only=True)
    if content["format_version"] > CHECKPOINT_FORMAT:
        raise UserError(f"{path} was made by a newer cwtloc: upgrade cwtloc to read it.")
    if content["format_version"] == 1:
        content |= _from_format_1(content["state_dict"])
    if content["format_version"] < 3 and (state := content["estimators"].get("model")):
        content["estimators"]["model"] = {
            re.sub(r"^(?=features\.|normalise\.)", "extractor.", key): values for key, values in state.items()
        }
    site, fitted = Site(content["task"], content["access_points"], Places.from_json(content)), {}
    for name, state in content["estimators"].items():
        if state is None:
            raise UserError(f"Its estimator {name!r} stores no state, so it cannot answer again: train again.")
        fitted[name] = method.estimators[name].restore(site, {key: values.numpy() for key, values in state.items()})
    fusion, calibration = Fusion(**content["fusion"]), Calibration(**content["calibration"])
    familiarity = Familiarity(**content["familiarity"]) if content.get("familiarity") else None
    decoder, motion = make_decoder(site, method), Motion(**content.get("motion", {}))
    return Model(site, fitted, fusion, decoder, calibration, content.get("max_age_s"), familiarity, motion)


def _from_format_1(state: dict[str, torch.Tensor]) -> dict[str, Any]:
    """Format 1 held one module: a pipeline with an optional vote, and the decoder."""
    calibration = {name: float(state.pop(f"decoder.{name}")) for name in Calibration.model_fields}
    if "vote.weight" not in state:
        return {"estimators": {"model": state}, "fusion": {"weights": {"model": 1}}, "calibration": calibration}
    weight, arithmetic = float(state.pop("vote.weight")), bool(state.pop("vote.arithmetic"))
    vote = {name: state.pop(name) for name in list(state) if name.startswith("vote.")}
    return {
        "estimators": {"model": state, "vote": {"ceiling": state["ceiling"], **vote}},
        "fusion": {"weights": {"model": 1 - weight, "vote": weight}, "arithmetic": arithmetic},
        "calibration": calibration,
    }
