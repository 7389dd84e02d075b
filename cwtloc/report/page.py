"""The HTML page, and the files of its figures and tables."""

import base64
import re
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
import matplotlib
import pandas as pd
from matplotlib.figure import Figure

from cwtloc.evaluation.predictions import finest_name
from cwtloc.files import atomic_path, csv_text
from cwtloc.report import figures_errors, figures_features, figures_scores, style, tables
from cwtloc.report.claims import Finding, check_claims
from cwtloc.report.published import ACCURACY
from cwtloc.runs.comparison import Case, Pool

MOST_FEATURED = 12
CASES_PER_GRID = 4
DPI = 130


@dataclass(frozen=True)
class Outputs:
    """Writes each figure and table beside the page, and hands back what the page embeds."""

    folder: Path

    def figure(self, name: str, figure: Figure | None) -> dict[str, str] | None:
        if figure is None:
            return None
        png = self.folder / f"{name}.png"
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            figure.savefig(png, dpi=DPI)
            figure.set_layout_engine("none")  # laid out once already
            figure.savefig(png.with_suffix(".pdf"), metadata={"CreationDate": None})
        return {"title": figure.get_suptitle(), "png": base64.b64encode(png.read_bytes()).decode()}

    def table(self, name: str, table: pd.DataFrame, caption: str = "") -> dict[str, Any] | None:
        """`caption` says which survey the table is about, so that a file on its own still does."""
        if table.empty:
            return None
        saved = table.assign(Survey=caption) if caption else table
        (self.folder / f"{name}.csv").write_text(csv_text(saved), encoding="utf-8")
        cells = table.astype(str).fillna("").map(_latex).rename(columns=_latex)
        rows = [" & ".join(row) + r" \\" for row in (cells.columns, *cells.to_numpy())]
        lines = [
            rf"\begin{{tabular}}{{{'l' * table.shape[1]}}}",
            r"\toprule",
            rows[0],
            r"\midrule",
            *rows[1:],
            r"\bottomrule",
        ]
        lines += [rf"\multicolumn{{{table.shape[1]}}}{{l}}{{{_latex(caption)}}} \\"] * bool(caption)
        (self.folder / f"{name}.tex").write_text("\n".join([*lines, r"\end{tabular}", ""]), encoding="utf-8")
        return {"columns": list(table.columns), "rows": table.to_numpy().tolist()}


_LATEX = {sign: f"\\{sign}" for sign in "&%$#_{}"} | {
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "[": "{[}", "]": "{]}"},
    **{"±": r"$\pm$", "−": "$-$", "<": "$<$", ">": "$>$", "\n": " "},
}


def _latex(text: str) -> str:
    return text.translate(str.maketrans(_LATEX))


def featured(case: Case) -> list[Pool]:
    """The methods drawn in detail: the best, then the paper's own, then the next best."""
    own = [pool for pool in case.pools if pool.name in ACCURACY["room"]]
    chosen = list(dict.fromkeys([case.pools[0], *own, *case.pools]))[:MOST_FEATURED]
    return sorted(chosen, key=lambda pool: pool.name)


def _case_section(case: Case, outputs: Outputs) -> dict[str, Any]:
    slug = re.sub(r"\W+", "-", case.title).strip("-")
    pools, best = featured(case), case.pools[0]
    name = finest_name(best.runs[0].predictions)
    figures = {"accuracy": figures_scores.accuracy(case), "samples": figures_features.samples(case)}
    if name and best.runs[0].predictions[f"true_{name}"].nunique() > 1:
        figures["confusion"] = figures_scores.confusion_matrices(case, pools, name)
        figures["precision-recall"] = figures_scores.precision_and_recall(case, pools, name)
        outputs.table(f"{slug}-confusion", tables.confusions(pools, name), case.title)
        outputs.table(f"{slug}-precision-recall", tables.classes(pools, name), case.title)
    if "same_room_error_rate" in best.runs[0].metrics:
        figures["room-errors"] = figures_errors.room_errors(case)
    if "mean_error_m" in best.runs[0].metrics:
        proposal = next((pool for pool in pools if pool.name == "A"), best)
        figures["error-cdf"] = figures_errors.error_distribution(case, pools)
        figures["plan"] = figures_errors.floor_plan(case, proposal)
    return {
        "slug": slug,
        "case": case,
        "chosen": case.chosen_on_validation() if len(case.pools) > 1 else None,
        "ranking": outputs.table(f"{slug}-ranking", tables.ranking(case), case.title),
        "errors": outputs.table(f"{slug}-errors", tables.errors(case), case.title),
        "figures": [outputs.figure(f"{slug}-{kind}", figure) for kind, figure in figures.items()],
    }


def _claim_grids(cases: list[Case], found: list[Finding]) -> list[dict[str, Any]]:
    """Findings with a row per pair of methods and a column per case, a few cases to a grid."""
    tested = [case for case in cases if any(finding.case is case for finding in found)]
    grids = []
    for start in range(0, len(tested), CASES_PER_GRID):
        titles = [case.title for case in tested[start : start + CASES_PER_GRID]]
        claims: dict[str, dict[tuple[str, str, str], dict[str, Finding]]] = {}
        for finding in found:
            if finding.case.title in titles:
                pair = (finding.network, finding.first.name, finding.second.name)
                claims.setdefault(finding.claim, {}).setdefault(pair, {})[finding.case.title] = finding
        grids.append({"titles": titles, "claims": claims})
    return grids


def write_report(cases: list[Case], comparisons: list[Finding], path: Path) -> Path:
    """Write the page at `path`. Returns the folder beside it that holds the figures and tables."""
    outputs = Outputs(path.with_name(f"{path.stem}_files"))
    outputs.folder.mkdir(parents=True, exist_ok=True)
    found = check_claims(cases)
    outputs.table("claims", tables.findings(found))
    provenance = tables.provenance(cases)
    outputs.table("provenance", provenance)
    environment = jinja2.Environment(loader=jinja2.PackageLoader("cwtloc.report", "."), autoescape=True)
    with matplotlib.rc_context(style.SETTINGS):
        page = environment.get_template("page.html").render(
            runs=sum(len(pool.runs) for case in cases for pool in case.pools),
            sections=[_case_section(case, outputs) for case in cases],
            grids=_claim_grids(cases, found),
            comparisons=outputs.table("comparisons", tables.findings(comparisons).iloc[:, 2:]),
            protocols=outputs.table("protocols", tables.protocols(cases)),
            sizes=outputs.table("sizes", tables.sizes(cases)),
            wavelets=outputs.figure("wavelets", figures_features.wavelets(cases)),
            builds=provenance[["Code", "Versions"]].drop_duplicates().to_numpy().tolist(),
            files=outputs.folder.name,
            published=tables.PUBLISHED,
        )
    with atomic_path(path) as scratch:
        scratch.write_text(page, encoding="utf-8")
    return outputs.folder
