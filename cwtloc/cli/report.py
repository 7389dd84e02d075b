"""`cwtloc report`."""

import argparse

from cwtloc.report.claims import compare
from cwtloc.report.page import write_report
from cwtloc.runs.comparison import cases_of
from cwtloc.runs.record import find_runs


def run(options: argparse.Namespace) -> None:
    cases = cases_of(find_runs(options.runs))
    comparisons = [finding for first, second in options.compare for finding in compare(cases, first, second)]
    for finding in comparisons:
        print(f"{finding.case.title}: “{finding.claim}” is {finding.verdict}, {finding.interval}")
        for pool in (finding.first, finding.second):
            print(f"  {pool.name}: {pool.text(finding.case.metric)} after {pool.budget()}")
    path = options.output or options.runs / "report.html"
    folder = write_report(cases, comparisons, path)
    print(f"Wrote {path}, and its figures and tables in {folder}")
