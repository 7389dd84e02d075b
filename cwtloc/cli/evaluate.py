"""`cwtloc evaluate`."""

import argparse
import json

from cwtloc import api
from cwtloc.cli.surveys import check_page, reading
from cwtloc.locating.evaluation.advice import model_advice
from cwtloc.locating.evaluation.rooms import describe_rooms
from cwtloc.locating.evaluation.scores import describe, describe_ways
from cwtloc.text import counted, tell


def run(options: argparse.Namespace) -> None:
    check_page(options.report)
    evaluation = api.evaluation(options.model, options.surveys, **reading(options))
    metrics, advice = evaluation.metrics(rooms=True), model_advice(evaluation)
    unknown = f"; {metrics['n_unknown']:,} unknown, scored by the best guess" if metrics["n_unknown"] else ""
    lines = [counted(len(evaluation.table), "scan") + unknown, *describe(metrics)]
    summary = "\n".join([*lines, "", *describe_ways(evaluation.by_way())] if evaluation.tracked else lines)
    sections = [summary, "\n".join(describe_rooms(evaluation.rooms)), "\n".join(advice.lines())]
    print(json.dumps(metrics, indent=1) if options.json else "\n\n".join(filter(None, sections)), flush=True)
    if options.report:
        from cwtloc.report.survey_page import write_evaluation_page

        write_evaluation_page(evaluation, options.model.name, [summary], advice, options.report)
        tell(f"Wrote {options.report}.")
