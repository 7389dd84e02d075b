"""The report's tables, as text cells ready for a page, CSV or LaTeX."""

from collections import defaultdict

import pandas as pd

from cwtloc.evaluation.scores import PERCENTILES, confusion_counts, per_class
from cwtloc.report import published
from cwtloc.report.claims import Finding
from cwtloc.runs.comparison import METRIC_TITLES, Case, Pool

PUBLISHED = "Published, % (other survey)"


def _parts(pool: Pool) -> str:
    """What a preset's name does not say, such as "cnn, morse scalogram, awgn"."""
    choices = pool.record.method.choices
    feature = " ".join(choices[group] for group in ("wavelet", "features") if group in choices)
    own = [part for part in (choices.get("model"), feature, choices.get("augment")) if part and part != "none"]
    fused = [name for name in ("matcher", "vote") if pool.record.method.settings.get(name)]
    return " + ".join(filter(None, [", ".join(own), *fused]))


def ranking(case: Case) -> pd.DataFrame:
    table = case.ranking()
    figures = [published.published_accuracy(case, pool) for pool in case.pools]
    if any(figures):
        table.insert(2, PUBLISHED, [f"{figure:g}" if figure else "" for figure in figures])
    if any("experiment" in pool.record.method.choices for pool in case.pools):
        table.insert(1, "Made of", [_parts(pool) for pool in case.pools])
    return table.assign(Training=[pool.budget() for pool in case.pools])


def findings(found: list[Finding]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Claim": finding.claim,
            "Network": finding.network,
            "Survey": finding.case.title,
            "First": finding.first.name,
            "Second": finding.second.name,
            "First − second [95% interval]": finding.interval,
            "Verdict": finding.verdict,
            "Resampled": f"{finding.difference.clusters:,} {finding.difference.unit}",
            "First's training": finding.first.budget(),
            "Second's training": finding.second.budget(),
        }
        for finding in found
    )


def protocols(cases: list[Case]) -> pd.DataFrame:
    """Methods that were run on one survey under several splits."""
    rows = defaultdict(list)
    for case in cases:
        for pool in case.pools:
            rows[case.record.hashes.data, case.task, pool.name, pool.code].append(
                {
                    "Survey": f"{case.record.survey.name}, {case.task} task",
                    "Method": pool.name,
                    "Split": case.record.split.name,
                    "Tested on": case.record.split.how,
                    "Measure": METRIC_TITLES[case.metric],
                    "Score": pool.text(case.metric),
                }
            )
    return pd.DataFrame([row for group in rows.values() if len(group) > 1 for row in group])


def sizes(cases: list[Case]) -> pd.DataFrame:
    """The counterpart of the paper's Table 2."""
    rows = []
    for case in cases:
        runs = [pool.runs[0] for pool in case.pools]
        examples = sorted({run.record.budget.examples for run in runs})
        metrics = runs[0].metrics
        counts = metrics["n_train"], metrics["n_validation"], metrics["n_test"]
        rows.append([case.title, *(f"{count:,}" for count in counts), " or ".join(f"{count:,}" for count in examples)])
    for name, *by_task in published.SIZES:
        for task, (train, test) in zip(("room", "point"), by_task, strict=True):
            if any(case.task == task for case in cases):
                rows.append([f"Published: {task} task, {name}", "", "", f"{test:,}", f"{train:,}"])
    return pd.DataFrame(
        rows, columns=["Survey", "Training scans", "Validation scans", "Test scans", "Trained on, with copies"]
    )


def errors(case: Case) -> pd.DataFrame:
    titles = {"mean_error_m": "Mean, m", "median_error_m": "Median, m"}
    titles |= {f"p{share}_error_m": f"{share}th percentile, m" for share in PERCENTILES}
    titles |= {"same_room_error_rate": "Wrong, same room, %", "other_room_error_rate": "Wrong, other room, %"}
    columns = {title: [pool.text(metric) for pool in case.pools] for metric, title in titles.items()}
    columns = {title: cells for title, cells in columns.items() if any(cells)}
    return pd.DataFrame({"Method": [pool.name for pool in case.pools], **columns} if columns else {})


def classes(pools: list[Pool], name: str) -> pd.DataFrame:
    """Per-class precision and recall, over all seeds."""
    table = pd.concat(per_class(pool.predictions(), name).assign(method=pool.name) for pool in pools)
    return table[["method", name, "scans", "precision", "recall"]].round(3)


def confusions(pools: list[Pool], name: str) -> pd.DataFrame:
    """The confusion matrices' non-zero cells, over all seeds."""
    table = pd.concat(confusion_counts(pool.predictions(), name).assign(method=pool.name) for pool in pools)
    return table[["method", "true", "predicted", "scans"]]


def provenance(cases: list[Case]) -> pd.DataFrame:
    rows = []
    for case in cases:
        for pool in case.pools:
            hashes = pool.record.hashes
            versions = ", ".join(f"{name} {version}" for name, version in hashes.versions.items())
            seeds = ", ".join(str(run.record.seed) for run in pool.runs)
            rows.append([case.title, pool.name, seeds, hashes.config, hashes.data, hashes.code, versions])
    return pd.DataFrame(rows, columns=["Survey", "Method", "Seeds", "Config", "Data", "Code", "Versions"])
