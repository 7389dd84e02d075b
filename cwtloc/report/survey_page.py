"""The pages of `cwtloc inspect` and `cwtloc evaluate`. Each is one file, with its figures inside."""

from collections.abc import Sequence
from pathlib import Path

import matplotlib
import pandas as pd
from matplotlib.figure import Figure

from cwtloc.locating.evaluation.evaluation import Evaluation
from cwtloc.locating.evaluation.predictions import finest_name
from cwtloc.locating.evaluation.rooms import COLUMNS, room_cells
from cwtloc.report import figures_errors, figures_scores, figures_survey, figures_walks, style
from cwtloc.report.figures_plan import errors_on_plan
from cwtloc.report.floors import Plan
from cwtloc.report.outputs import embedded, write_page
from cwtloc.survey.advice import Advice
from cwtloc.survey.survey import Survey


def write_survey_page(survey: Survey, summary: Sequence[str], advice: Advice, path: Path) -> None:
    with matplotlib.rc_context(style.settings()):
        plan = _plan(survey)
        _write(path, f"Survey: {survey.name}", summary, _survey_sections(survey, plan, _spots(plan, advice)), advice)


def write_evaluation_page(
    evaluation: Evaluation, model: str, summary: Sequence[str], advice: Advice, path: Path
) -> None:
    survey, table, errors, confusions = evaluation.survey, evaluation.table, [], []
    with matplotlib.rc_context(style.settings()):
        if (plan := _plan(survey)) and "error_m" in table:
            note, ways = "The numbers are where to scan next.", evaluation.by_way()
            errors = errors_on_plan("Errors on the plan", note, table, plan, table["error_m"], _spots(plan, advice))
            curves = [each["error_m"].dropna() for each in ways.values()]
            errors.append(figures_errors.error_curves("Distribution of errors", "", curves, list(ways)))
            errors += figures_walks.walks(ways, survey.labels["time"].to_numpy(), plan) if evaluation.tracked else []
        name = "room" if "true_room" in table else finest_name(table)
        if name and table[f"true_{name}"].notna().any():
            confusions = [figures_scores.confusion_matrix(table, name)]
        sections = {"Errors": errors, "Confusions": confusions}
        sections |= {f"{title} of these scans": own for title, own in _survey_sections(survey, plan, None).items()}
        rooms = [COLUMNS, *map(room_cells, evaluation.rooms)] if evaluation.rooms else []
        _write(path, f"{model} on {survey.name}", summary, sections, advice, caveats=evaluation.caveats, rooms=rooms)


def _plan(survey: Survey) -> Plan | None:
    if not survey.has("x"):
        return None
    return Plan.of(survey.coordinates(), survey.degrees, survey.metres_per_unit or 1.0, survey.plan)


def _spots(plan: Plan | None, advice: Advice) -> pd.DataFrame | None:
    return plan.placed(advice.spots) if plan and len(advice.spots) else None


def _survey_sections(survey: Survey, plan: Plan | None, spots: pd.DataFrame | None) -> dict[str, list[Figure]]:
    by_room = figures_survey.room_coverage(survey) if survey.has("room") or not plan else []
    if plan is None:
        return {"Coverage": by_room, "Access points": figures_survey.access_points_by_room(survey)}
    return {
        "Coverage": figures_survey.coverage(survey, plan, spots) + by_room,
        "Access points": figures_survey.access_point_maps(survey, plan),
    }


def _write(
    path: Path, title: str, summary: Sequence[str], sections: dict[str, list[Figure]], advice: Advice, **more: object
) -> None:
    shown = {heading: list(map(embedded, figures)) for heading, figures in sections.items() if figures}
    write_page(
        path, "survey.html", private=True, title=title, summary=summary, sections=shown, steps=advice.steps, **more
    )
