"""What each command loads. pyproject.toml holds the packages to their layers."""

import subprocess
import sys

from tests.helpers import MODEL, wide_table


def test_using_a_model_and_fitting_import_neither_torch_nor_hydra(tmp_path, rooms):
    wide_table(rooms).to_csv(tmp_path / "scans.csv", index=False)
    program = """
import sys, cwtloc, cwtloc.cli.serve
from cwtloc.cli.main import main
for command in ("predict", "evaluate"):
    main([command, *sys.argv[1:]])
cwtloc.Locator.load(sys.argv[1]).locate({})
assert not {"torch", "hydra", "sklearn", "onnx"} & set(sys.modules)
main(["fit", sys.argv[2], "-o", sys.argv[2] + ".onnx"])
import cwtloc.server.surveying.learning.jobs
assert not {"torch", "hydra", "omegaconf", "sklearn", "pytorch_lightning", "onnxscript"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program, MODEL, tmp_path / "scans.csv"], check=True, capture_output=True)
