"""What became of each job of a sweep. Jobs may run on other machines, so each leaves a file in the sweep's folder."""

import shutil
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from cwtloc.files import write_json

UNFINISHED = "It did not finish: it was killed or interrupted. The same command resumes it."


class Outcome(BaseModel):
    """`unused` has the overrides that had no effect on this job, each with the reason."""

    folder: str
    overrides: str
    error: str | None = UNFINISHED
    unused: dict[str, str] = {}


@dataclass(frozen=True)
class Outcomes:
    folder: Path

    @classmethod
    def within(cls, sweep_folder: Path) -> Self:
        return cls(sweep_folder.resolve() / f".jobs-{uuid.uuid4().hex[:8]}")

    def put(self, job: int, outcome: Outcome) -> None:
        write_json(self.folder / f"{job:06}.json", outcome.model_dump())

    def take_all(self) -> list[Outcome]:
        outcomes = [Outcome.model_validate_json(path.read_bytes()) for path in sorted(self.folder.glob("*.json"))]
        shutil.rmtree(self.folder, ignore_errors=True)
        return outcomes
