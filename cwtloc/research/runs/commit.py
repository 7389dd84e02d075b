"""The git commits that a run was made at."""

import importlib.metadata
import json
import subprocess
from contextlib import suppress
from functools import cache
from pathlib import Path

import cwtloc

_CHECKOUT = Path(cwtloc.__file__).parent.parent


def commits() -> dict[str, str]:
    """cwtloc's, and that of the `project` that the command runs in if it is another. `-dirty` marks edited files."""
    own, project = _own_commit(), _commit_of(Path.cwd())
    return {name: commit for name, commit in (("cwtloc", own), ("project", project != own and project)) if commit}


@cache
def _own_commit() -> str | None:
    if (_CHECKOUT / ".git").exists():
        return _commit_of(_CHECKOUT)
    for installed in importlib.metadata.distributions(name="cwtloc"):  # pip notes the commit of a git URL (PEP 610)
        return json.loads(installed.read_text("direct_url.json") or "{}").get("vcs_info", {}).get("commit_id")
    return None


@cache
def _commit_of(folder: Path) -> str | None:
    with suppress(OSError, subprocess.CalledProcessError):
        command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
        return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout.strip()
    return None
