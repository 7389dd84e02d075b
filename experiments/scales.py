"""What the matcher's spatial scales are worth: python -m experiments.scales

`make matcher-scales` first pretrains a variant for each, without the sites that score it here.
"""

import csv
import sys
from pathlib import Path

from cwtloc.survey import public
from cwtloc.survey.survey import Survey
from experiments.cases import between_points, tampere_quarter, where
from experiments.robustness import LEFT_OUT, scan_results


def mall_walks() -> tuple[Survey, Survey]:
    survey = where(public.mall(), "part == 'train'")
    return survey.take(survey.visits() % 6 > 0), survey.take(survey.visits() % 6 == 0)


def main() -> None:
    cases = {
        "library, half its points": [between_points()],
        "tampere, by quarters": [tampere_quarter(quarter) for quarter in range(4)],
        "mall, a sixth of its walks": [mall_walks()],
    }
    table = csv.writer(sys.stdout, lineterminator="\n")
    table.writerow(["variant", *(f"{name}: mean error, m" for name in cases)])
    for weights in sorted(Path(LEFT_OUT, "scales").glob("*.onnx")):
        overrides = ["experiment=matcher", f"matcher.weights='{weights}'"]
        errors = [
            sum(scan_results(case, overrides)["error"].mean() for case in each) / len(each) for each in cases.values()
        ]
        table.writerow([weights.stem, *(f"{error:.2f}" for error in errors)])
        sys.stdout.flush()


if __name__ == "__main__":
    main()
