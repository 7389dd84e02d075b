"""A run's identity: its config, its data, and the code that it can run."""

import hashlib
import importlib.metadata
import json
import platform
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import cwtloc
from cwtloc.estimators.matcher.weights import weight_files
from cwtloc.research.runs.record import Hashes
from cwtloc.research.runs.sources import file_hash, module_hashes
from cwtloc.survey.survey import Survey

CASE_KEYS = ("data", "task", "split")
# The seed is recorded apart, and a wavelet counts where `features` takes it in.
_NEUTRAL_KEYS = (
    "seed",
    "wavelet",
    "name",
    "study",
    "hparams_search",
    "export",
    "resume",
    "runs_dir",
    "logger",
    "hydra",
)
# The data's hash stands for the code that read it, and the rest only names, stores or shows a run.
_NEUTRAL_MODULES = tuple(
    f"cwtloc.{name}"
    for name in (
        *(
            "datasets",
            "readers",
            "errors",
            "text",
            "files",
            "install",
            "checks",
            "locating.fitting.export",
            "models.tracing",
        ),
        *(f"research.config.{name}" for name in ("loggers", "effect", "settings")),
        *(f"research.runs.{name}" for name in ("folder", "record", "commit", "samples", "checkpoint")),
    )
)
_LIBRARIES = {
    "torch": "torch",
    "torchvision": "torchvision",
    "pytorch_lightning": "pytorch-lightning",
    "torchmetrics": "torchmetrics",
    "ssqueezepy": "ssqueezepy",
    "sklearn": "scikit-learn",
    "numpy": "numpy",
    "scipy": "scipy",
    "pandas": "pandas",
    "onnxruntime": "onnxruntime",
}


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:16]


def is_method_key(key: str) -> bool:
    return key not in (*CASE_KEYS, *_NEUTRAL_KEYS)


def method_settings(settings: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if is_method_key(key)}


def run_hashes(settings: dict[str, Any], survey: Survey) -> Hashes:
    """`config` leaves out the seed, so that a method's seeds share it."""
    modules = code_hashes(settings)
    config = digest([[settings.get(key) for key in CASE_KEYS], method_settings(settings)])
    return Hashes(config=config, data=survey.digest(), code=digest(modules), versions=_versions(), modules=modules)


@cache
def _versions() -> dict[str, str]:
    versions = {name: importlib.metadata.version(name) for name in _LIBRARIES.values()}
    return {"python": platform.python_version(), "cwtloc": cwtloc.__version__, **versions}


def code_hashes(settings: dict[str, Any]) -> dict[str, str]:
    """Of the modules behind the method's `_target_`s and behind `train`, and of any weights that it starts from."""
    roots = [
        "cwtloc.research.train",
        *(each for each in _targets(method_settings(settings)) if each.partition(".")[0] not in _LIBRARIES),
    ]
    unused = list(_NEUTRAL_MODULES)
    if "trainer" not in settings:
        unused += ["cwtloc.training", "cwtloc.research.config.trainer"]
        roots += ["cwtloc.baselines.classical", "cwtloc.baselines.scikit_learn"] * bool(settings.get("model"))
    roots += ["cwtloc.baselines.vote_estimator"] * bool(settings.get("vote"))
    unused += ["cwtloc.locating.tracking"] * (settings.get("track", "scan") == "scan")
    unused += ["cwtloc.locating.upkeep"] * (settings.get("upkeep", "none") == "none")
    hashes = module_hashes(roots, unused)
    if settings.get("matcher"):
        hashes["the matcher's weights"] = digest(list(map(file_hash, weight_files(settings["matcher"].get("weights")))))
    if (path := settings.get("ckpt_path")) and Path(str(path)).is_file():
        hashes["ckpt_path"] = file_hash(Path(str(path)))
    return hashes


def _targets(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        if "_target_" in value:
            yield value["_target_"]
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _targets(item)
