"""A run's identity: all its config, data and code, but for a short list of what cannot change a result."""

import ast
import hashlib
import importlib.metadata
import importlib.util
import json
import platform
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cwtloc
from cwtloc.estimators.matcher.weights import weight_files
from cwtloc.research.runs.record import Hashes
from cwtloc.survey.survey import Survey

CASE_KEYS = ("data", "task", "split")
# The seed is recorded apart, and a wavelet counts where `features` takes it in.
_NEUTRAL_KEYS = ("seed", "wavelet", "name", "study", "export", "resume", "runs_dir", "logger", "hydra")
_NEUTRAL_PACKAGES = ("cli", "report", "server", "conf")
_PACKAGE = Path(cwtloc.__file__).parent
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
    versions = {name: importlib.metadata.version(name) for name in _LIBRARIES.values()}
    return Hashes(
        config=digest([[settings.get(key) for key in CASE_KEYS], method_settings(settings)]),
        data=survey.digest(),
        code=code_digest(settings),
        versions={"python": platform.python_version(), "cwtloc": cwtloc.__version__, **versions},
    )


def code_digest(settings: dict[str, Any]) -> str:
    """A hash of cwtloc's own code, of the code behind users' `_target_`s, and of any matcher's weights."""
    files = {path for path in _PACKAGE.rglob("*.py") if path.relative_to(_PACKAGE).parts[0] not in _NEUTRAL_PACKAGES}
    if settings.get("matcher"):
        files.update(weight_files(settings["matcher"].get("weights")))
    for target in _targets([[settings.get(key) for key in CASE_KEYS], method_settings(settings)]):
        top = target.partition(".")[0]
        if top != "cwtloc" and top not in _LIBRARIES:
            _add_source(top, None, files)
    return digest(sorted(hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest() for path in files))


def _targets(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        if "_target_" in value:
            yield value["_target_"]
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _targets(item)


def _add_source(module: str, beside: Path | None, files: set[Path]) -> None:
    """Add a top-level module or package, and the user's other modules that it imports from beside it."""
    spec = importlib.util.find_spec(module) if module not in ("cwtloc", "__main__") else None
    if spec is None:
        return
    roots = [Path(folder) for folder in spec.submodule_search_locations or [spec.origin or ""]]
    for root in roots:
        if beside not in (None, root.parent):
            continue
        for path in root.rglob("*.py") if root.is_dir() else [root]:
            if path in files or path.suffix != ".py":
                continue
            files.add(path)
            if root.parent.name not in ("site-packages", "dist-packages"):
                for name in _imported_modules(path):
                    _add_source(name, root.parent, files)


def _imported_modules(path: Path) -> Iterator[str]:
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]
