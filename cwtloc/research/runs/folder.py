"""Beginning a run in its folder: keeping a finished one, resuming an interrupted one, or starting afresh."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import yaml

from cwtloc.files import atomic_path, write_json
from cwtloc.research.config.settings import Settings
from cwtloc.research.runs import record
from cwtloc.text import tell


@dataclass(frozen=True, eq=False)
class RunFolder:
    """Where a run is recorded, and what is known of it before it starts. `config` is what config.yaml holds."""

    path: Path
    config: Settings
    method: record.MethodFacts
    study: record.StudyFacts | None
    hashes: record.Hashes

    @property
    def is_debugging(self) -> bool:
        trainer = self.config.get("trainer") or {}
        return bool(self.config.get("debug") or trainer.get("fast_dev_run") or trainer.get("overfit_batches"))

    def finished(self) -> record.Run | None:
        """The same run, if it has been done and has all that is asked for."""
        if not self.config["resume"] or self.is_debugging or not (self.path / record.RECORD).exists():
            return None
        with suppress(record.DamagedRunError, OSError, yaml.YAMLError):
            run, earlier = (
                record.Run.load(self.path).checked(),
                yaml.safe_load((self.path / record.CONFIG).read_bytes()),
            )
            same = (run.record.hashes, run.record.seed) == (
                self.hashes,
                self.config["seed"],
            ) and not run.record.debugging
            logged = not self.config.get("logger") or earlier.get("logger") == self.config["logger"]
            if same and logged and (not self.config["export"] or (self.path / record.MODEL).exists()):
                return self._renamed(run)
        return None

    def _renamed(self, run: record.Run) -> record.Run:
        if (run.record.method, run.record.study) == (self.method, self.study):  # neither changes a result
            return run
        return record.finish(self.path, run.record.model_copy(update={"method": self.method, "study": self.study}))

    def start(self) -> None:
        """An earlier run is set aside. An interrupted one's checkpoints stay only if this is the same run."""
        identity, earlier = [self.hashes.model_dump(), self.config["seed"]], None
        with suppress(OSError, ValueError):
            earlier = json.loads((self.path / record.STARTED).read_bytes())
        if (self.path / record.RECORD).exists() or (earlier and (earlier != identity or not self.config["resume"])):
            tell(f"The earlier run in this folder is kept in {record.set_aside(self.path)}")
        elif earlier and any((self.path / record.CHECKPOINTS).glob("last.ckpt")):
            tell(f"Resuming the interrupted run in {self.path}")
        write_json(self.path / record.STARTED, identity)
        with atomic_path(self.path / record.CONFIG) as scratch:
            scratch.write_text(yaml.safe_dump(self.config, sort_keys=False, allow_unicode=True), encoding="utf-8")

    def finish(self, facts: record.Record) -> record.Run:
        run = record.finish(self.path, facts)
        (self.path / record.STARTED).unlink()
        return run
