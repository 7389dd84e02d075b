"""The earlier cwtloc that training's speed is compared with."""

import os
import subprocess
import time
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]
COMMIT = "ea003cb"  # version 0.2.0


def trees(folder: Path) -> dict[str, Path]:
    """This checkout, and that commit's files, unpacked into the folder."""
    (earlier := folder / COMMIT).mkdir()
    archive = subprocess.run(["git", "archive", COMMIT], cwd=CHECKOUT, capture_output=True, check=True).stdout
    subprocess.run(["tar", "-x"], cwd=earlier, input=archive, check=True)
    return {"now": CHECKOUT, COMMIT: earlier}


def seconds_of(command: list[str], tree: Path, folder: Path) -> float:
    """Run a command in the folder, with that tree's cwtloc and this environment's libraries."""
    folder.mkdir(exist_ok=True)
    started, environment = (
        time.perf_counter(),
        os.environ | {"PYTHONPATH": os.pathsep.join([str(tree), *filter(None, [os.environ.get("PYTHONPATH")])])},
    )
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr[-2000:])
    return time.perf_counter() - started
