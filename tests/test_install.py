import argparse
import importlib.metadata
import json
import shlex
import subprocess
import sys

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from cwtloc import install
from cwtloc.errors import UserError
from tests.helpers import ROOT


@pytest.fixture
def light(monkeypatch, tmp_path):
    """Hides torch, and gives a function that records cwtloc-lite as installed from somewhere."""
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.syspath_prepend(tmp_path)

    def record(origin, installer="pip"):
        folder = tmp_path / "cwtloc_lite-0.dist-info"
        folder.mkdir()
        (folder / "METADATA").write_text("Name: cwtloc-lite\nVersion: 0\n")
        (folder / "INSTALLER").write_text(f"{installer}\n")
        (folder / "direct_url.json").write_text(json.dumps(origin))

    return record


def commands(message):
    return [shlex.split(line) for line in message.splitlines() if line.startswith("    ")]


def test_the_full_install_is_recognised_without_importing_it():
    program = "import sys, cwtloc.install as i; assert i.has_training() and not {*i.TRAINING_MODULES} & {*sys.modules}"
    subprocess.run([sys.executable, "-c", program], check=True)


def test_the_training_modules_are_what_the_light_install_leaves_out():
    _, heavy = (ROOT / "requirements.txt").read_text().split("\n# The full install only")
    listed = {Requirement(line).name for line in heavy.splitlines()[1:] if line and not line.startswith("#")}
    owners = importlib.metadata.packages_distributions()
    assert listed - {"pyarrow"} == {canonicalize_name(owners[module][0]) for module in install.TRAINING_MODULES}


@pytest.mark.parametrize(
    "command", [["train", "no=such"], ["rescore", "nowhere"], ["fit", "s.csv", "-o", "m.onnx", "~matcher"]]
)
@pytest.mark.parametrize(
    ("origin", "source"),
    [
        ({"url": (ROOT / "lite").as_uri(), "dir_info": {}}, str(ROOT)),
        ({"url": ROOT.as_uri(), "dir_info": {}, "subdirectory": "lite"}, str(ROOT)),
        ({"url": "file:///deleted/lite", "dir_info": {}}, "."),
        ({"url": "file:///cwtloc_lite.whl", "archive_info": {}}, "."),
        ({"url": "file:///repo", "vcs_info": {"vcs": "git", "commit_id": "abc"}}, "git+file:///repo@abc"),
    ],
)
def test_the_light_install_says_how_to_switch(light, refused, command, origin, source):
    light(origin)
    message, pip = refused(*command), [sys.executable, "-m", "pip"]
    assert not install.has_training()
    assert commands(message) == [[*pip, "uninstall", "-y", "cwtloc-lite"], [*pip, "install", source]]
    assert ("checkout" in message.splitlines()[0]) == (source == ".")


def test_an_environment_made_by_uv_is_switched_by_uv(light, refused):
    light({}, installer="uv")
    assert [words[:3] for words in commands(refused("train"))] == [["uv", "pip", "uninstall"], ["uv", "pip", "install"]]


def test_a_full_install_that_lost_a_package_names_it(light, refused):
    assert "needs torch, which" in refused("train")


def test_parquet_without_pyarrow_says_what_to_install(monkeypatch, tmp_path):
    install.require_parquet(tmp_path / "survey.parquet")
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(UserError, match=r"survey\.parquet is Parquet.* -m pip install pyarrow$"):
        install.require_parquet(tmp_path / "survey.parquet")


def test_hydras_flags_pass_the_check_of_python_3_14(cwtloc, monkeypatch):
    """It renders each flag's help as the flag is added. Earlier versions render it only when asked."""
    rendered, parse = [], argparse.ArgumentParser.parse_intermixed_args

    def render_then_parse(parser, arguments):
        rendered.append(parser.format_help())
        return parse(parser, arguments)

    monkeypatch.setattr(argparse.ArgumentParser, "parse_intermixed_args", render_then_parse)
    assert "accelerator: auto" in cwtloc("train", "--cfg", "job").out
    assert "--config-dir" in " ".join(rendered[0].split())
