"""What became of each job, gathered at the end of a run or a sweep."""

import json
import shutil
import sys
import uuid
from pathlib import Path
from typing import Any, TypedDict

from hydra.core.utils import JobReturn
from hydra.experimental.callback import Callback
from omegaconf import DictConfig


class JobResult(TypedDict):
    folder: str
    overrides: str
    error: str | None


class Summary(Callback):
    """Prints a sweep's comparison and its failures, and sets the exit status.

    Jobs may run in other processes or on other machines, so each leaves a file in the sweep's folder.
    """

    def __init__(self) -> None:
        self.name = f".jobs-{uuid.uuid4().hex[:8]}"
        self.mailbox: Path | None = None

    def on_multirun_start(self, config: DictConfig, **kwargs: Any) -> None:
        self.mailbox = Path(config.hydra.sweep.dir).resolve() / self.name

    def on_job_end(self, config: DictConfig, job_return: JobReturn, **kwargs: Any) -> None:
        if self.mailbox is not None:
            self.mailbox.mkdir(parents=True, exist_ok=True)
            (self.mailbox / f"{config.hydra.job.num:06}.json").write_text(json.dumps(job_return.return_value))

    def on_run_end(self, config: DictConfig, **kwargs: Any) -> None:
        if error := kwargs["job_return"].return_value["error"]:
            sys.exit(f"Error: {error}")

    def on_multirun_end(self, config: DictConfig, **kwargs: Any) -> None:
        from cwtloc.research.comparison.cases import cases_of, ranking_text
        from cwtloc.research.runs.record import Run

        assert self.mailbox is not None
        results: list[JobResult] = [json.loads(path.read_bytes()) for path in sorted(self.mailbox.iterdir())]
        shutil.rmtree(self.mailbox)
        failures = [f"  {result['overrides']}: {result['error']}" for result in results if result["error"]]
        try:
            for case in cases_of([Run.load(Path(result["folder"])) for result in results if not result["error"]]):
                print(f"\n{ranking_text(case)}")
        finally:
            if failures:
                sys.exit("\n".join([f"\n{len(failures)} of {len(results)} jobs failed:", *failures]))
        print(f"\nFor figures and intervals: cwtloc report {config.hydra.sweep.dir}")
