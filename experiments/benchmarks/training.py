"""Each way to train, from a cold start, against the reference commit. No setting was chosen on these two surveys."""

import sys
from collections.abc import Iterator
from pathlib import Path

from cwtloc.research.runs.record import find_runs
from experiments.benchmarks.measuring import Result
from experiments.benchmarks.reference import CHECKOUT, COMMIT, seconds_of, trees

SURVEYS = {"dsi": "1,369 scans", "wifine": "19,448 scans"}
COMMANDS = {
    "one run": "train data={survey} runs_dir=one",
    "a sweep of four runs": "train -m data={survey} experiment=C_tuned,ann_rssi_tuned seed=0,1 runs_dir=sweep",
    "that sweep's report": "report sweep",
}
# The README's script, with as many epochs as the one run took. The reference commit cannot run it.
SCRIPT = """
import pytorch_lightning as pl
from cwtloc.augment import GaussianNoise
from cwtloc.datasets import public
from cwtloc.models import CNN
from cwtloc.training import PlaceClassifier, ScalogramDataModule

data = ScalogramDataModule(public.{survey}(), augment=GaussianNoise())
trainer = pl.Trainer(max_epochs={epochs}, callbacks=[pl.callbacks.ModelCheckpoint(monitor="val/objective")])
trainer.fit(PlaceClassifier(CNN(data.input_shape, data.num_places)), data)
trainer.test(PlaceClassifier.load_from_checkpoint(trainer.checkpoint_callback.best_model_path), data)
"""


def run(folder: Path) -> Iterator[Result]:
    versions = trees(folder)
    for survey, size in SURVEYS.items():
        homes, times = {name: folder / f"{survey}-{name}" for name in versions}, {}
        for what, arguments in COMMANDS.items():
            command = [sys.executable, "-m", "cwtloc", *arguments.format(survey=survey).split()]
            times[what] = own = {name: seconds_of(command, tree, homes[name]) for name, tree in versions.items()}
            detail = f"{own['now']:.1f} s against {own[COMMIT]:.1f} s"
            if arguments.startswith("train"):
                runs = [find_runs(homes[name] / arguments.rpartition("=")[2]) for name in ("now", COMMIT)]
                now, before = (sum(run.metrics["mean_error_m"] for run in each) / len(each) for each in runs)
                detail += f"; mean error {now:.2f} m against {before:.2f} m"
            yield Result(
                f"{what}, {survey} ({size})", own["now"] / own[COMMIT], f"× {COMMIT}'s time", most=1, detail=detail
            )
        script = SCRIPT.format(survey=survey, epochs=find_runs(homes["now"] / "one")[0].record.budget.epochs)
        seconds, before = seconds_of([sys.executable, "-c", script], CHECKOUT, homes["now"]), times["one run"][COMMIT]
        yield Result(
            f"the script, {survey} ({size})",
            seconds / before,
            f"× {COMMIT}'s one run",
            most=1,
            detail=f"{seconds:.1f} s against {before:.1f} s",
        )
