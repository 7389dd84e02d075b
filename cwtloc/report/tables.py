"""The report's tables of scores, verdicts and provenance."""

from collections import Counter, defaultdict

import pandas as pd

from cwtloc.locating.evaluation.scores import PERCENTILES, SURE
from cwtloc.report import published
from cwtloc.report.leaderboard import column_titles
from cwtloc.report.table import Table
from cwtloc.research.comparison.cases import Case
from cwtloc.research.comparison.claims import PAPERS_STEPS, network_of, training_of
from cwtloc.research.comparison.findings import Finding
from cwtloc.research.comparison.pool import METRIC_TITLES, Pool, footnotes, predictions_of, shown, unit_of
from cwtloc.research.comparison.studies import VERDICTS, Study, variant_name
from cwtloc.text import counted

PUBLISHED = "Published, % (other survey)"
INTERVAL = "First − second [95% interval]"
CORRECTED = "After Holm's correction"
ERROR_TITLES = {
    "mean_error_m": "Mean, m",
    "median_error_m": "Median, m",
    **{f"p{share}_error_m": f"{share}th percentile, m" for share in PERCENTILES},
    "radius_coverage": "Radius holds, %",
    "same_room_error_rate": "Wrong, same room, %",
    "other_room_error_rate": "Wrong, other room, %",
    "surveyed_room_accuracy": "Surveyed rooms right, %",
    "surveyed_sure_rate": "Surveyed, right and sure, %",
    "unsurveyed_sure_rate": "Unsurveyed, yet sure, %",
}


def _parts(pool: Pool) -> str:
    """What a preset's name does not say, such as "cnn, morse scalogram, awgn"."""
    settings, choices = pool.record.method.settings, pool.record.method.choices
    feature = " ".join(choices[group] for group in ("wavelet", "features") if group in choices)
    own = [part for part in (choices.get("model"), feature, choices.get("augment")) if part and part != "none"]
    return " + ".join(filter(None, [", ".join(own), *(name for name in ("matcher", "vote") if settings.get(name))]))


def caption(case: Case, spread: bool = True) -> str:
    """Where a case's scores come from."""
    words = [f"{case.title}: tested on {case.tested_on}{', which is optimistic' * case.optimistic}."]
    words += ["The data are simulated."] * case.record.survey.simulated
    if (share := case.pools[0].mean("no_coordinates_rate")) > 0:
        words.append(f"Errors in m leave out the {share:.1%} of scans that have no coordinates.")
    return " ".join([*words, *[f"± is the standard deviation over {case.spread}."] * bool(spread and case.spread)])


def _marks(pools: list[Pool]) -> str:
    return "".join(f" {note}" for note in footnotes(pools))


def _best(cells: pd.DataFrame, titles: dict[str, str]) -> frozenset[tuple[int, int]]:
    """The cells with the best score as shown, in the columns of these metrics."""
    bold = set()
    for metric, title in titles.items():
        if title in cells and len(cells) > 1:
            values = pd.to_numeric(cells[title].str.partition(" ")[0], errors="coerce")
            best = values.max() if metric.endswith("accuracy") else values.min()
            bold |= {(row, list(cells).index(title)) for row in cells.index[values == best] if values.nunique() > 1}
    return frozenset(bold)


def ranking(case: Case) -> Table:
    cells = case.ranking().assign(Training=[pool.budget() for pool in case.pools])
    figures = [published.published_accuracy(case, pool) for pool in case.pools]
    if any(figures):
        cells.insert(2, PUBLISHED, [f"{figure:g}" if figure else "" for figure in figures])
    data = cells.assign(
        Method=[pool.name for pool in case.pools],
        Underfitted=[pool.underfitted for pool in case.pools],
        Survey=case.title,
        **{"Made of": [_parts(pool) for pool in case.pools]},
    )
    if not case.spread:
        cells = cells.drop(columns="Seeds")
    return Table(cells, caption(case) + _marks(case.pools), _best(cells, METRIC_TITLES), data)


def errors(case: Case) -> Table:
    columns = {title: [pool.text(metric) for pool in case.pools] for metric, title in ERROR_TITLES.items()}
    columns = {title: cells for title, cells in columns.items() if any(cells)}
    cells = pd.DataFrame({"Method": [pool.name for pool in case.pools], **columns} if columns else {})
    text, scans = caption(case), predictions_of(case.pools[0].passes[0])
    if ERROR_TITLES["unsurveyed_sure_rate"] in columns:
        count = counted(int(scans.reindex(columns=["unsurveyed"]).eq(True).sum(axis=None)), "scan")
        text += (
            f" Unsurveyed means from a room that training lacked ({count}), and sure a confidence of {SURE} or more."
        )
    in_metres = {metric: title for metric, title in ERROR_TITLES.items() if unit_of(metric) == "m"}
    return Table(cells, text, _best(cells, in_metres), cells.assign(Survey=case.title))


def findings(found: list[Finding]) -> Table:
    data = pd.DataFrame(
        {
            "Claim": finding.claim,
            "Network": network_of(finding),
            "Training": training_of(finding.first),
            "Survey": finding.case.title,
            "First": finding.first.name,
            "Second": finding.second.name,
            INTERVAL: finding.interval,
            "Verdict": finding.verdict,
            CORRECTED: finding.corrected_verdict,
            "p": f"{finding.difference.p:.2g}",
            "Resampled": f"{finding.difference.clusters:,} {finding.difference.unit}",
            "First's training": finding.first.budget(),
            "Second's training": finding.second.budget(),
            "Unit": unit_of(finding.case.metric),
            **{
                end.capitalize(): round(shown(getattr(finding.difference, end), finding.case.metric), 3)
                for end in ("mean", "low", "high")
            },
        }
        for finding in found
    )
    cells = pd.DataFrame(
        {
            "First against second": " against ".join(pool.marked() for pool in (finding.first, finding.second)),
            "Verdict": finding.verdict,
            INTERVAL: finding.interval,
            **({CORRECTED: finding.corrected_verdict} if found[1:] else {}),
            "Survey": finding.case.title,
        }
        for finding in found
    )
    meaning = "Held: the first is clearly better. Reversed: the second is."
    marks = _marks([pool for finding in found for pool in (finding.first, finding.second)])
    return Table(cells, f"{meaning} Differences are in percentage points, or in m.{marks}", data=data)


def claims_summary(found: list[Finding]) -> Table:
    """A row for each claim, network and kind of training, and a column for each case."""
    cases = list(dict.fromkeys(finding.case for finding in found))
    titles = dict(zip(cases, column_titles(cases), strict=True))
    groups: dict[tuple[str, str], dict[str, list[Finding]]] = defaultdict(lambda: defaultdict(list))
    for finding in found:
        claim = finding.claim + f": {network_of(finding)}" * ("ANN" not in finding.claim)
        groups[claim, training_of(finding.first)][titles[finding.case]].append(finding)

    def text(own: list[Finding]) -> str:
        alone, corrected = Counter(each.verdict for each in own), Counter(each.corrected_verdict for each in own)
        decided = [
            f"{name} {alone[name]} of {len(own)} ({corrected[name]})" for name in ("held", "reversed") if alone[name]
        ]
        return ", ".join(decided) or "undecided" * bool(own)

    claims = list(dict.fromkeys(claim for claim, _ in groups))
    rows = [
        {
            "Claim": claim,
            "Training": training,
            **{title: text(groups[claim, training][title]) for title in titles.values()},
        }
        for claim, training in sorted(groups, key=lambda row: (claims.index(row[0]), row[1] != PAPERS_STEPS))
    ]
    return Table(
        pd.DataFrame(rows),
        "Counts are of pairs of methods, and those not counted are undecided. "
        "In brackets are those that survive Holm's correction for all the tests of that claim.",
    )


def study(study: Study) -> Table | None:
    if study.baseline is None:
        return None
    metric, pools = study.case.metric, [study.baseline, *(finding.first for finding in study.findings)]
    columns = {
        "Variant": [pool.marked(variant_name(pool)) for pool in pools],
        METRIC_TITLES[metric]: [pool.text(metric) for pool in pools],
        "Minus the baseline [95% interval]": ["", *(finding.interval for finding in study.findings)],
        "Verdict": ["baseline", *(VERDICTS[finding.verdict] for finding in study.findings)],
        **(
            {CORRECTED: ["", *(VERDICTS[finding.corrected_verdict] for finding in study.findings)]} if pools[2:] else {}
        ),
        f"On validation, {unit_of(metric)}": [pool.text(f"val_{metric}") for pool in pools],
        f"On training, {unit_of(metric)}": [pool.text(f"train_{metric}") for pool in pools],
    }
    cells, text = pd.DataFrame(columns), caption(study.case)
    if not set(pools) <= set(study.case.pools):
        cells["Tested on"] = [pool.record.split.how for pool in pools]
        text = f"{study.title}. The variants have different test scans, so they are paired by place or visit."
    return Table(cells, text + _marks(pools), _best(cells, METRIC_TITLES), cells.assign(Survey=study.title))


def protocols(cases: list[Case]) -> Table:
    """Methods that were run on one survey under several rules for splitting."""
    rows: dict[tuple[str, str, str], dict[str, dict[str, str]]] = defaultdict(dict)
    for case in cases:
        for pool in case.pools:
            rows[case.record.hashes.data, case.task, pool.name].setdefault(
                case.record.split.name,
                {
                    "Method": pool.name,
                    "Split": case.record.split.name,
                    "Score": f"{pool.text(case.metric)} {unit_of(case.metric)}",
                    "Survey": f"{case.record.survey.name}, {case.task} task",
                    "Tested on": case.tested_on,
                },
            )
    return Table(pd.DataFrame([row for group in rows.values() if len(group) > 1 for row in group.values()]))


def sizes(cases: list[Case]) -> Table:
    """The counterpart of the paper's Table 2."""
    rows = []
    for case in cases:
        runs = [pool.runs[0] for pool in case.pools]
        examples = sorted({run.record.budget.examples for run in runs if not run.is_external})
        counts = [max(run.metrics[f"n_{part}"] for run in runs) for part in ("train", "validation", "test")]
        rows.append([case.title, *(f"{count:,}" for count in counts), " or ".join(f"{count:,}" for count in examples)])
    papers = [case for case in cases if any(published.published_accuracy(case, pool) for pool in case.pools)]
    for name, *by_task in published.SIZES:
        for task, (train, test) in zip(("room", "point"), by_task, strict=True):
            if any(case.task == task for case in papers):
                rows.append([f"Published: {task} task, {name}", "", "", f"{test:,}", f"{train:,}"])
    titles = ["Survey", "Training scans", "Validation scans", "Test scans", "Trained on, with copies"]
    text = "Validation scans come out of the training scans, unless the publisher gives a validation set."
    text += " Counts are for the first fold or split." * any(len(case.pools[0].by_split) > 1 for case in cases)
    text += " The paper's test sets double with noise because they hold noisy copies." * bool(papers)
    return Table(pd.DataFrame(rows, columns=titles), text)


def provenance(cases: list[Case]) -> Table:
    rows = []
    for case in cases:
        for pool in case.pools:
            hashes = pool.record.hashes
            versions = ", ".join(f"{name} {version}" for name, version in hashes.versions.items())
            commits = ", ".join(
                sorted({f"{name} {commit}" for run in pool.runs for name, commit in run.record.commits.items()})
            )
            seeds = ", ".join(map(str, sorted({run.record.seed for run in pool.runs})))
            rows.append([case.title, pool.name, seeds, hashes.config, hashes.data, hashes.code, versions, commits])
    data = pd.DataFrame(rows, columns=["Survey", "Method", "Seeds", "Config", "Data", "Code", "Versions", "Commits"])
    return Table(data[["Survey", "Data", "Code"]].drop_duplicates(), "Hashes of the data and the code.", data=data)
