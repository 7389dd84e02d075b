"""What a run records of its test, whoever made the answers."""

from typing import Any

import pandas as pd

from cwtloc.locating.evaluation.predictions import GROUPS, prediction_table
from cwtloc.locating.evaluation.scores import score
from cwtloc.research.runs.record import SplitFacts, SurveyFacts
from cwtloc.survey.places import Places
from cwtloc.survey.splits import Holdout, SplitRule
from cwtloc.survey.survey import Survey


def tested(survey: Survey, test: Survey, answers: pd.DataFrame, places: Places) -> pd.DataFrame:
    """The test scans' predictions. Visits and spots are numbered over the whole survey, so that folds agree."""
    rows = test.labels["scan"].to_numpy()
    table = prediction_table(test, answers, places).assign(visit=survey.visits()[rows], spot=survey.spots()[rows])
    return table.assign(**{name: test.labels[name] for name in GROUPS if test.has(name)})


def metrics_on_test(survey: Survey, rule: SplitRule, holdout: Holdout, predictions: pd.DataFrame) -> dict[str, Any]:
    return {
        "n_test": int((~predictions["is_copy"]).sum()),
        **score(predictions),
        "simulated": survey.simulated,
        "leaky": rule.name == "leaky",
        "optimistic": holdout.optimistic,
    }


def survey_facts(test: Survey, access_points: int) -> SurveyFacts:
    return SurveyFacts(
        name=test.name,
        simulated=test.simulated,
        degrees=test.degrees,
        metres_per_unit=test.metres_per_unit or 1.0,
        access_points=access_points,
        plan=test.plan,
        notes=list(test.notes),
        draw=int(test.labels["draw"].iloc[0]) if test.has("draw") else None,
    )


def split_facts(holdout: Holdout, settings: dict[str, Any]) -> SplitFacts:
    return SplitFacts(name=settings["name"], how=holdout.how, optimistic=holdout.optimistic, settings=settings)
