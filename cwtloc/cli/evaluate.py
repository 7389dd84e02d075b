"""`cwtloc evaluate`."""

import argparse
import json

from cwtloc.cli.surveys import read_for, tell, tell_changes
from cwtloc.errors import UserError
from cwtloc.evaluation.predictions import prediction_table
from cwtloc.evaluation.scores import describe, describe_confusions, most_confused, score
from cwtloc.inference.locator import Locator


def run(options: argparse.Namespace) -> None:
    locator = Locator.load(options.model)
    survey = read_for(locator, options.surveys, options)
    comparable = list(filter(survey.has, locator.places.fields))
    if not comparable:
        raise UserError(
            f"{survey.name} has none of the labels that this model predicts ({', '.join(locator.places.fields)}): "
            "add them, or use `cwtloc predict` for unlabelled scans."
        )
    if "x" in comparable and survey.degrees != locator.metadata.degrees:
        raise UserError("One of the model and the survey is in degrees and the other in metres: convert the survey.")
    labelled = survey.labels[comparable].notna().any(axis="columns").to_numpy()
    if not labelled.all():
        tell(f"{(~labelled).sum():,} of {len(survey):,} scans have no label and are not scored.")
        survey = survey.take(labelled)
    located = locator.locate_all(survey)
    tell_changes(located, survey)
    unknown = int((located.guesses["status"] == "unknown").sum())
    if unknown == len(survey):
        raise UserError("No scan could be located, so there is nothing to score: check that the model is this site's.")
    table = prediction_table(survey, located.guesses)
    metrics = {"n_test": len(survey), "n_unknown": unknown, **score(table)}
    if options.json:
        print(json.dumps(metrics, indent=1))
        return
    print(
        f"{len(survey):,} scans" + (f"; the {unknown:,} unknown ones are scored by their best guess" if unknown else "")
    )
    print("\n".join([*describe(metrics), *describe_confusions(most_confused(table))]))
