"""The hashes and versions that say whether two runs were made the same way."""

import ast
import hashlib
import importlib.metadata
import importlib.util
import platform
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cwtloc
from cwtloc.cli.naming import CASE_KEYS, METHOD_KEYS, digest
from cwtloc.survey.survey import Survey

_PACKAGE = Path(cwtloc.__file__).parent
# The code that can change a run's numbers. Readers of files are covered by the data's own hash.
_RESULT_CODE = (
    "wavelets/*.py",
    "features/*.py",
    "augment/*.py",
    "models/*.py",
    "training/*.py",
    "survey/survey.py",
    "survey/frame.py",
    "survey/splits.py",
    "survey/tasks.py",
    "survey/upkeep.py",
    "survey/readings.py",
    "inference/places.py",
    "evaluation/predictions.py",
    "evaluation/scores.py",
    "cli/config.py",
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
}


def fingerprint(settings: dict[str, Any], survey: Survey) -> dict[str, Any]:
    """`config` leaves out the seed, so that a method's seeds share a fingerprint."""
    versions = {name: importlib.metadata.version(name) for name in _LIBRARIES.values()}
    return {
        "config": digest([settings.get(key) for key in (*CASE_KEYS, *METHOD_KEYS)]),
        "data": survey.digest(),
        "code": code_digest(settings),
        "versions": {"python": platform.python_version(), "cwtloc": cwtloc.__version__, **versions},
    }


def code_digest(settings: dict[str, Any]) -> str:
    """A hash of cwtloc's own result-bearing code, and of the code behind users' `_target_`s."""
    files = {path for pattern in _RESULT_CODE for path in _PACKAGE.glob(pattern)}
    for target in _targets([settings.get(key) for key in (*CASE_KEYS, *METHOD_KEYS)]):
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
