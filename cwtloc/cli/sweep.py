"""What a sweep prints when it ends."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cwtloc.errors import UserError
from cwtloc.research.comparison.cases import cases_of, ranking_text
from cwtloc.research.outcomes import Outcome, Outcomes
from cwtloc.research.runs.record import Run


@contextmanager
def summarise(outcomes: Outcomes, folder: Path) -> Iterator[None]:
    """Print the comparison and the failures, and set the exit status, even if a killed job ends the sweep."""
    problems = []
    try:
        yield
    except UserError:
        raise
    except Exception as error:  # each launcher has its own for a job that was killed
        problems.append(f"The launcher stopped: {type(error).__name__}: {str(error).strip().partition(chr(10))[0]}")
    finally:
        jobs = outcomes.take_all()
    finished = [job for job in jobs if not job.error]
    runs = [run for run in map(Run.load, sorted({Path(job.folder) for job in finished})) if not run.record.debugging]
    for case in cases_of(runs):
        print(f"\n{ranking_text(case)}")
    if failures := [f"  {job.overrides}: {job.error}" for job in jobs if job.error]:
        problems += [f"{len(failures)} of {len(jobs)} jobs failed:", *failures]
    if problems := problems + list(_never_used(finished)):
        sys.exit("\n".join(["", *problems]))
    if runs:
        print(f"\nFor figures and intervals: cwtloc report {folder}")


def _never_used(jobs: list[Outcome]) -> Iterator[str]:
    for key, reason in jobs[0].unused.items() if jobs else ():
        if all(key in job.unused for job in jobs):
            yield f"{key} had no effect on any job, since {reason}: remove it."
