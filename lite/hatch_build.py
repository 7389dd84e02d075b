"""Builds cwtloc-lite from the checkout above. Symbolic links would not survive a Windows checkout."""

import tomllib
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.metadata.plugin.interface import MetadataHookInterface

FULL_ONLY = "\n# The full install only"  # heads the last section of requirements.txt


class SharedMetadata(MetadataHookInterface):
    """Not run when building from an sdist, whose PKG-INFO already holds these fields."""

    def update(self, metadata: dict[str, Any]) -> None:
        checkout = Path(self.root).parent
        full = tomllib.loads((checkout / "pyproject.toml").read_text("utf-8"))["project"]
        light, _ = (checkout / "requirements.txt").read_text("utf-8").split(FULL_ONLY)
        lines = (line.partition("#")[0].strip() for line in light.splitlines())
        metadata["dependencies"] = [line for line in lines if line]
        metadata["version"] = _version(checkout / "cwtloc" / "__init__.py")
        metadata["readme"] = {"text": (checkout / full["readme"]).read_text("utf-8"), "content-type": "text/markdown"}
        metadata.update({field: full[field] for field in ("requires-python", "license")})


class SharedFiles(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        here = Path(self.root)
        top = here if (here / "PKG-INFO").is_file() else here.parent  # an sdist carries its own copies
        if self.target_name == "sdist":
            build_data["force_include"].update({str(top / name): name for name in ("cwtloc", "conf", "LICENSE")})
        elif version != "editable":
            build_data["force_include"].update({str(top / "cwtloc"): "cwtloc", str(top / "conf"): "cwtloc/conf"})
            build_data["extra_metadata"][str(top / "LICENSE")] = "LICENSE"


def _version(module: Path) -> str:
    """Read, not imported: the package's own dependencies are absent while it is built."""
    [line] = [line for line in module.read_text("utf-8").splitlines() if line.startswith("__version__ = ")]
    return line.split('"')[1]
