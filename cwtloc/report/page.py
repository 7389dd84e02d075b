"""The HTML page."""

import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

import matplotlib
from anyascii import anyascii
from matplotlib.figure import Figure

from cwtloc.locating.evaluation.predictions import GROUPS, finest_name
from cwtloc.report import (
    figures_errors,
    figures_features,
    figures_scores,
    figures_studies,
    figures_trends,
    style,
    tables,
    tables_classes,
    tables_review,
)
from cwtloc.report.figures_plan import error_map
from cwtloc.report.outputs import Outputs, write_page
from cwtloc.report.overview import Overview
from cwtloc.report.published import published_accuracy
from cwtloc.report.selection import Selection, in_detail, on_the_plan
from cwtloc.report.table import Table
from cwtloc.research.comparison.breakdowns import scores_by
from cwtloc.research.comparison.cases import Case
from cwtloc.research.comparison.claims import PAPERS_STEPS, check_claims, training_of
from cwtloc.research.comparison.effects import main_effects
from cwtloc.research.comparison.findings import Finding
from cwtloc.research.comparison.names import shared_overrides
from cwtloc.research.comparison.pool import footnotes
from cwtloc.research.comparison.studies import Study

MOST_SLUG_CHARACTERS = 70


def _slugs(titles: Sequence[str]) -> list[str]:
    """Distinct names for files, in letters that LaTeX and every file system take."""
    slugs: list[str] = []
    for number, title in enumerate(titles, 1):
        slug = re.sub(r"\W+", "-", anyascii(title))[:MOST_SLUG_CHARACTERS].strip("-")
        slugs.append(slug if slug and slug.lower() not in map(str.lower, slugs) else f"{slug}_{number}")
    return slugs


def _case_section(case: Case, slug: str, compared: Collection[str], outputs: Outputs) -> dict[str, Any]:
    selection, mapped = in_detail(case, compared), on_the_plan(case, compared)
    # The best method's files have the plain names.
    own_files = dict(
        zip(mapped, ["", *(f"-{name}" for name in _slugs([pool.name for pool in mapped[1:]]))], strict=True)
    )
    names = {finest_name(pool.runs[0].predictions) for pool in case.pools}
    figures = {"accuracy": figures_scores.accuracy(case), "samples": figures_features.samples(case)}
    if len(names) == 1 and (name := names.pop()) and case.pools[0].predictions()[f"true_{name}"].nunique() > 1:
        figures["confusion"] = figures_scores.confusion_matrices(case, selection, name)
        figures["precision-recall"] = figures_scores.precision_and_recall(case, selection, name)
        outputs.table(f"{slug}-precision-recall", tables_classes.precision_and_recall(case, selection, name))
        for pool, table in tables_classes.confusions(case, mapped, name).items():
            outputs.table(f"{slug}-confusion{own_files[pool]}", table)
    if all("same_room_error_rate" in pool.runs[0].metrics for pool in case.pools):
        figures["room-errors"] = figures_errors.room_errors(case)
    if all("mean_error_m" in pool.runs[0].metrics for pool in case.pools):
        figures["error-cdf"] = figures_errors.error_distribution(case, selection)
        figures |= {f"plan{suffix}": error_map(case, pool, mapped) for pool, suffix in own_files.items()}
    return {
        "slug": slug,
        "case": case,
        "chosen": case.chosen_on_validation() if len(case.pools) > 1 else None,
        "ranking": outputs.table(f"{slug}-ranking", tables.ranking(case)),
        "errors": outputs.table(f"{slug}-errors", tables.errors(case)),
        "figures": [page for kind, pages in figures.items() for page in outputs.figures(f"{slug}-{kind}", pages)],
        "parts": list(_review_parts(case, slug, selection, outputs)),
        "unmapped": len(case.pools) - len(mapped) if "plan" in figures else 0,
    }


def _review_parts(case: Case, slug: str, selection: Selection, outputs: Outputs) -> Iterator[dict[str, Any]]:
    """Each has a heading, a table and figures, and is left out if it has neither."""

    def part(heading: str, name: str, table: Table | None, figures: Sequence[Figure] = ()) -> dict[str, Any]:
        return {
            "heading": heading,
            "table": outputs.table(f"{slug}-{name}", table),
            "figures": outputs.figures(f"{slug}-{name}", figures),
        }

    yield part("Each factor's main effect", "effects", tables_review.effects(case, main_effects(case)))
    for factor, figures in figures_trends.over_factors(case):
        yield part(f"By {factor}", f"by-{_slugs([factor])[0]}", None, figures)
    for label in GROUPS:
        if found := scores_by(case, selection.pools, label):
            table = tables_review.breakdown(case, label, *found, selection.note)
            drawn = (
                figures_trends.by_device(case, *found, selection.note)
                if label == "device"
                else [figures_trends.curves(case, found[0], label, selection.note)]
            )
            yield part(f"By {label}", f"by-{label}", table, drawn)
    yield part("Size and speed", "costs", tables_review.costs(case))


def _study_section(study: Study, slug: str, outputs: Outputs) -> dict[str, Any]:
    figures = {"grid": figures_studies.grid(study), "intervals": figures_studies.intervals(study)}
    return {
        "study": study,
        "table": outputs.table(f"study-{slug}", tables.study(study)),
        "figures": [page for kind, pages in figures.items() for page in outputs.figures(f"study-{slug}-{kind}", pages)],
    }


def _claims_section(found: list[Finding], outputs: Outputs) -> dict[str, Any]:
    """Findings by claim, then with a row per pair of methods and a column per case."""
    outputs.table("claims", tables.findings(found))
    claims: dict[str, dict[tuple[str, str, str], list[Finding]]] = {}
    for finding in sorted(found, key=lambda finding: training_of(finding.first) != PAPERS_STEPS):
        pair = (training_of(finding.first), finding.first.name, finding.second.name)
        claims.setdefault(finding.claim, {}).setdefault(pair, []).append(finding)
    return {"summary": outputs.table("claims-summary", tables.claims_summary(found)), "pairs": claims}


def write_report(overview: Overview, comparisons: list[Finding], path: Path, warnings: Sequence[str] = ()) -> Path:
    """Write the page at `path`. Returns the folder beside it that holds the figures and tables."""
    outputs, cases, studies = Outputs(path.with_name(f"{path.stem}_files")), overview.cases, overview.studies
    pools = [pool for case in cases for pool in case.pools]
    runs = list({run for pool in pools for run in pool.runs})
    compared = {pool.name for finding in comparisons for pool in (finding.first, finding.second)}
    provenance, slugs = tables.provenance(cases), _slugs([case.title for case in cases])
    assert provenance.data is not None
    with matplotlib.rc_context(style.settings()):
        write_page(
            path,
            "page.html",
            runs=len(runs),
            warnings=warnings,
            shared=shared_overrides(runs),
            outdated=not all(pool.current for pool in pools),
            studies=[
                _study_section(study, slug, outputs)
                for study, slug in zip(studies, _slugs([study.title for study in studies]), strict=True)
            ],
            comparisons=outputs.table("comparisons", tables.findings(comparisons)),
            leaderboard=outputs.table("leaderboard", overview.leaderboard),
            claims=_claims_section(check_claims(cases), outputs),
            sections=[
                _case_section(case, slug, compared, outputs) | {"result": winner}
                for case, winner, slug in zip(cases, overview.winners, slugs, strict=True)
            ],
            protocols=outputs.table("protocols", tables.protocols(cases)),
            sizes=outputs.table("sizes", tables.sizes(cases)),
            wavelets=outputs.figures("wavelets", figures_features.wavelets(cases)),
            builds=provenance.data[["Commits", "Versions"]].drop_duplicates().to_numpy().tolist(),
            footnotes=footnotes(pools),
            published=any(published_accuracy(case, pool) for case in cases for pool in case.pools),
            files=outputs.folder.name,
        )
    outputs.table("provenance", provenance)
    outputs.finish()
    return outputs.folder
