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
# What requirements.txt adds for the full install, by the names that are imported.
TRAINING_MODULES = (
    "torch",
    "torchvision",
    "pytorch_lightning",
    "torchmetrics",
    "wandb",
    "ssqueezepy",
    "sklearn",
    "onnxscript",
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
    by_uv = (light.read_text("INSTALLER") or "").strip() == "uv"  # its environments have no pip
    if by_uv:
        uninstall, install = (["uv", "pip", verb, "--python", sys.executable] for verb in ("uninstall", "install"))
    else:
        pip = [sys.executable, "-m", "pip"]
        uninstall, install = [*pip, "uninstall", "-y"], [*pip, "install"]
    quoted = subprocess.list2cmdline if os.name == "nt" else shlex.join
    raise UserError(
        f"{what} needs the full install (about 6 GB), and this is the light one. "
        f"To switch, run these{'' if source else ' in the top folder of a checkout of cwtloc'}:\n\n"
        f"    {quoted([*uninstall, LIGHT])}\n"
        f"    {quoted([*install, source or '.'])}\n\n"
        f"Keep that order: the two share their files, so uninstalling {LIGHT} later would remove the full one too."
    )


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
