import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.helpers import ROOT, all_metrics

WANDB = Path(sys.executable).with_name("wandb")


def logged(folder, what):
    (run,) = Path(folder).glob("wandb/offline-run-*")
    return subprocess.run([WANDB, "leet", what, run], capture_output=True, text=True, check=True).stdout


def test_each_job_logs_to_its_own_offline_run_with_no_traffic(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as trap:
        address = f"http://127.0.0.1:{trap.getsockname()[1]}"
        names = ("WANDB_BASE_URL", "HTTPS_PROXY", "HTTP_PROXY", "https_proxy", "http_proxy")
        environment = {key: value for key, value in os.environ.items() if not key.startswith("WANDB")}
        command = [
            sys.executable,
            ROOT / "train.py",
            "-m",
            "wavelet=morse,morlet",
            "task=room",
            "training.max_steps=60",
        ]
        subprocess.run(command, cwd=tmp_path, env=environment | dict.fromkeys(names, address), check=True)
        trap.setblocking(False)
        with pytest.raises(BlockingIOError):
            trap.accept()
    for wavelet in ("morse", "morlet"):
        (folder,) = tmp_path.glob(f"runs/train/*-{wavelet}-*")
        summary = logged(folder, "summary")
        for key in ("train/loss", "val/accuracy", "room_accuracy"):
            assert key in summary
        (log,) = folder.glob("wandb/offline-run-*/*.wandb")
        for text in (f"wavelet:{wavelet}", "augment:awgn", "model:cnn", "confusion_matrix", "simulated, room"):
            assert text.encode() in log.read_bytes()
        assert len(list(folder.glob("wandb/offline-run-*/files/media/images/**/*.png"))) == 6


@pytest.mark.parametrize("name", ["grid", "bayes"])
def test_a_sweep_files_command_trains_and_logs_its_metric(cwtloc, monkeypatch, name):
    monkeypatch.setenv("WANDB_MODE", "offline")  # overrules the file's logger.offline=false
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
    sweep = yaml.safe_load((ROOT / "experiments" / "sweeps" / f"{name}.yaml").read_text())
    values = {
        key: spec.get("value", spec.get("min", spec.get("values", [0])[0])) for key, spec in sweep["parameters"].items()
    }
    assert sweep["command"][-1] == "${args_no_hyphens}"
    assert (ROOT / sweep["program"]).exists()
    fixed = [word for word in sweep["command"] if not word.startswith("$")]
    cwtloc(
        "train",
        *fixed,
        *(f"{key}={value}" for key, value in values.items()),
        "training.max_steps=8",
        "hydra.run.dir=run",
    )
    metric = sweep["metric"]["name"]
    assert json.dumps(all_metrics("run")[0][metric])[:5] in logged("run", "summary").partition(metric)[2][:40]
