"""`cwtloc report`."""

import argparse
from pathlib import Path

from cwtloc.report.overview import Overview
from cwtloc.report.page import write_report
from cwtloc.research.comparison.cases import cases_of
from cwtloc.research.comparison.findings import Finding, compare, score_in_words
from cwtloc.research.runs.record import readable_runs
from cwtloc.text import tell


def run(options: argparse.Namespace) -> None:
    runs, problems = readable_runs(options.runs)
    cases, comparisons = cases_of(runs), list[Finding]()
    warnings = [f"Left out a run: {problem}" for problem in problems]
    for first, second in options.compare:
        findings, gaps = compare(cases, first, second)
        comparisons, warnings = comparisons + findings, warnings + gaps
    tell(*warnings, *(f"{case.title}: {note}" for case in cases for note in case.notes))
    for finding in comparisons:
        doubt = ", but undecided after allowing for the other surveys" * (finding.verdict != finding.corrected_verdict)
        print(f"{finding.case.title}: “{finding.claim}” is {finding.verdict}, {finding.in_words}{doubt}")
        for pool in (finding.first, finding.second):
            print(f"  {pool.name}: {score_in_words(finding.case, pool)}; {pool.budget()}")
    overview = Overview.of(cases)
    if not comparisons:
        print(*overview.lines(), sep="\n")
    path = Path(options.output or options.runs)
    if path.is_dir() or not (path.suffix or path.exists()):
        path /= "report.html"
    folder = write_report(overview, comparisons, path, warnings)
    print(f"Wrote {path}, and its figures and tables in {folder}")
