import ast
import subprocess
import sys

import pytest

from tests.helpers import MODEL, ROOT, wide_table

MAY_IMPORT = {
    "survey": set(),
    "wavelets": set(),
    "features": {"wavelets"},
    "augment": {"survey"},
    "models": set(),
    "inference": {"survey"},
    "evaluation": {"survey"},
    "training": {"survey", "wavelets", "features", "augment", "models", "inference", "evaluation"},
    "report": {"evaluation", "survey", "inference"},
    "server": {"survey", "inference", "evaluation"},
}
ONLY_IN = {
    "hydra": set(),
    "omegaconf": set(),
    "pytorch_lightning": {"training"},
    "wandb": {"training"},
    "torch": {"wavelets", "features", "augment", "models", "training"},
}


def imports_of(package):
    for path in (ROOT / "cwtloc" / package).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name.split(".") for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.module.split(".")


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_imports_run_one_way(package):
    imports = list(imports_of(package))
    own = {parts[1] for parts in imports if parts[0] == "cwtloc" and len(parts) > 1}
    assert own <= MAY_IMPORT[package] | {package, "errors", "files", "identifiers", "install", "scan", "text"}
    assert all(package in ONLY_IN[parts[0]] for parts in imports if parts[0] in ONLY_IN)


def test_using_a_model_imports_no_torch(tmp_path, rooms):
    wide_table(rooms).to_csv(tmp_path / "scans.csv", index=False)
    program = """
import sys, cwtloc, cwtloc.cli.serve
from cwtloc.cli.main import main
for command in ("predict", "evaluate"):
    main([command, *sys.argv[1:]])
cwtloc.Locator.load(sys.argv[1]).locate({})
assert not {"torch", "hydra", "sklearn"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program, MODEL, tmp_path / "scans.csv"], check=True, capture_output=True)
