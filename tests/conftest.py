import os
import shutil
import sys
from dataclasses import replace
from pathlib import Path

# Tests run side by side, a thread each.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest
from hypothesis import HealthCheck, settings
from playwright.sync_api import sync_playwright

from cwtloc import Locator
from cwtloc.cli.main import main
from cwtloc.datasets.simulated import simulate
from tests.helpers import MODEL
from tests.scanners import Computer
from tests.serving import WITH_MODEL, serving

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture
def data_folder():
    folder = os.environ.get("CWTLOC_DATA")
    if not folder:
        pytest.skip("set CWTLOC_DATA to the folder of public surveys")
    return Path(folder)


@pytest.fixture
def find3(data_folder):
    folder = data_folder.parent / "find3"
    if not folder.is_dir():
        pytest.skip("FIND3's sample scans are not beside CWTLOC_DATA")
    return folder


@pytest.fixture(scope="session")
def rooms():
    return simulate("rooms")


@pytest.fixture(scope="session")
def locator():
    return Locator.load(MODEL)


@pytest.fixture
def cwtloc(capfd, monkeypatch, tmp_path):
    """Runs the command in this process, in a scratch folder. Returns its output and errors."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.argv", ["cwtloc"])

    def run(*arguments):
        capfd.readouterr()
        main([str(argument) for argument in arguments])
        return capfd.readouterr()

    return run


@pytest.fixture
def refused(cwtloc, capfd):
    """Runs a command that must fail with a message and no traceback. Returns the message."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            cwtloc(*arguments)
        assert isinstance(stop.value.code, str)
        assert "Traceback" not in capfd.readouterr().err
        return stop.value.code

    return run


@pytest.fixture
def computer(tmp_path, monkeypatch):
    if sys.platform != "linux":
        pytest.skip("the stand-in scanners are Linux programs")
    return Computer(tmp_path, monkeypatch)


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """A server that starts empty, for a module's tests to share."""
    with serving(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture(scope="module")
def with_model(tmp_path_factory):
    """A server that starts from a model, for a module's tests to share."""
    with serving(tmp_path_factory.mktemp("server"), *WITH_MODEL) as running:
        yield running


@pytest.fixture
def server(shared, request):
    """The shared server, with a family for this test alone."""
    return replace(shared, family=request.node.name[-50:])


@pytest.fixture(scope="module")
def browser():
    """Chromium, or Firefox with CWTLOC_BROWSER=firefox."""
    name = os.environ.get("CWTLOC_BROWSER", "chromium")
    if not (program := shutil.which(name) or shutil.which(f"{name}-browser")):
        pytest.skip(f"{name} is not installed")
    options = {"channel": "moz-firefox"} if name == "firefox" else {"args": ["--disable-quic"]}
    with sync_playwright() as playwright, getattr(playwright, name).launch(executable_path=program, **options) as it:
        yield it
