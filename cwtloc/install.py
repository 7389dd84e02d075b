"""The full install and the light one: which this is, and how to switch."""

import importlib.metadata
import importlib.util
import json
import os
import shlex
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

from cwtloc.errors import UserError

LIGHT = "cwtloc-lite"
# What requirements.txt adds for training, by the names that are imported.
TRAINING_MODULES = (
    "torch",
    "torchvision",
    "pytorch_lightning",
    "torchmetrics",
    "wandb",
    "tensorboard",
    "optuna",
    "ssqueezepy",
    "sklearn",
    "onnxscript",
    "threadpoolctl",
)


def has_training() -> bool:
    """Whether the full install's packages are here. It imports none of them."""
    return not _missing_modules()


def require_training(what: str) -> None:
    """Refuse `what`, such as "`cwtloc train`", with the commands that make it possible."""
    missing = _missing_modules()
    if not missing:
        return
    try:
        light = importlib.metadata.distribution(LIGHT)
    except importlib.metadata.PackageNotFoundError:
        raise UserError(
            f"{what} needs {', '.join(missing)}, which this Python lacks: run `pip install .` in cwtloc's checkout."
        ) from None
    source = _full_source(light)
    raise UserError(
        f"{what} needs the full install (about 6 GB), and this is the light one. "
        f"To switch, run these{'' if source else ' in the top folder of a checkout of cwtloc'}:\n\n"
        f"    {_pip('uninstall', LIGHT)}\n"
        f"    {_pip('install', source or '.')}\n\n"
        f"Keep that order: the two share their files, so uninstalling {LIGHT} later would remove the full one too."
    )


def require_parquet(file: Path) -> None:
    """Refuse a Parquet file without pyarrow, which the light install leaves out for its size."""
    if importlib.util.find_spec("pyarrow") is None:
        raise UserError(f"{file} is Parquet, which needs pyarrow: save it as CSV, or run {_pip('install', 'pyarrow')}")


def require_package(module: str, package: str, what: str) -> None:
    """Refuse `what` without a package that only some systems install."""
    try:
        importlib.import_module(module)
    except ImportError as error:
        raise UserError(f"{what} needs {package} here: run {_pip('install', package)}") from error


def _pip(verb: str, target: str) -> str:
    """A command that changes this Python's packages, whichever `pip` is on the path."""
    installers = [
        (found.read_text("INSTALLER") or "").strip() for found in importlib.metadata.distributions(name=LIGHT)
    ]
    if "uv" in installers:  # its environments have no pip
        words = ["uv", "pip", verb, "--python", sys.executable, target]
    else:
        words = [sys.executable, "-m", "pip", verb, *(["-y"] if verb == "uninstall" else []), target]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def _missing_modules() -> list[str]:
    return [name for name in TRAINING_MODULES if importlib.util.find_spec(name) is None]


def _full_source(light: importlib.metadata.Distribution) -> str | None:
    """The repository or checkout that the light install came from, as its installer recorded it (PEP 610)."""
    from urllib.request import url2pathname  # slow to import, and needed only here

    origin = json.loads(light.read_text("direct_url.json") or "{}")
    if vcs := origin.get("vcs_info"):
        return f"{vcs['vcs']}+{origin['url']}@{vcs['commit_id']}"
    if "dir_info" in origin:
        checkout = Path(url2pathname(urlsplit(origin["url"]).path), origin.get("subdirectory", "")).parent
        if (checkout / "pyproject.toml").is_file() and (checkout / "cwtloc").is_dir():
            return str(checkout)
    return None
