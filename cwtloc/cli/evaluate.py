"""`cwtloc evaluate`."""

import argparse
import json

from cwtloc import api
from cwtloc.cli.surveys import reading
from cwtloc.evaluation.scores import describe, describe_confusions, most_confused, score
from cwtloc.text import counted


def run(options: argparse.Namespace) -> None:
    table = api.predictions(options.model, options.surveys, **reading(options))
    metrics = score(table, counts=True)
    if options.json:
        print(json.dumps(metrics, indent=1))
        return
    unknown = f"; {metrics['n_unknown']:,} unknown, scored by the best guess" if metrics["n_unknown"] else ""
    print(counted(len(table), "scan") + unknown)
    print("\n".join([*describe(metrics), *describe_confusions(most_confused(table))]))
