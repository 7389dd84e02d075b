"""`cwtloc rescore`: finished runs' scores again, from their checkpoints."""

import argparse

from cwtloc.errors import UserError
from cwtloc.research.comparison.pool import HEADLINE, format_score
from cwtloc.research.rescoring import rescore
from cwtloc.research.runs.record import Run, run_folders


def run(options: argparse.Namespace) -> None:
    folders, failures = run_folders(options.runs), []
    for folder in folders:
        try:
            print(f"{folder.name}: {_rescored(Run.load(folder).checked())}")
        except (UserError, OSError, RuntimeError) as error:
            failures.append(f"  {folder}: {error}")
    if failures:
        raise UserError("\n".join([f"{len(failures)} of {len(folders)} runs could not be scored:", *failures]))


def _rescored(before: Run) -> str:
    if before.is_external:
        return "made outside cwtloc, so left as it is"
    metric = HEADLINE[before.record.task]
    now, was = (format_score(each.metrics[metric], metric) for each in (rescore(before), before))
    return f"{metric} {now}, was {was}"
