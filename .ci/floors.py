"""Fail unless each requirement is installed at its floor: uv quietly passes over a floor that cannot be met."""

import sys
from importlib.metadata import version
from pathlib import Path

from packaging.requirements import Requirement
from packaging.version import Version

lines = [line.partition("#")[0].strip() for line in Path(sys.argv[1]).read_text("utf-8").splitlines()]
wrong = []
for requirement in map(Requirement, filter(None, lines)):
    if requirement.marker is None or requirement.marker.evaluate():
        floors = [Version(bound.version) for bound in requirement.specifier if bound.operator == ">="]
        installed = Version(Version(version(requirement.name)).public)
        if floors != [installed]:
            wrong.append(f"{requirement}: the lowest that installs is {installed}, so make that its floor.")
sys.exit("\n".join(wrong) or None)
