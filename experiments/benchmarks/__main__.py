"""`make benchmark`. Prints CSV; name some benchmarks to run only those."""

import argparse
import csv
import importlib
import sys
import tempfile
from pathlib import Path

BENCHMARKS = (
    "transform",
    "step",
    "training",
    "paper",
    "fitting",
    "mall",
    "scaling",
    "reading",
    "predicting",
    "tracking",
    "serving",
    "presence",
    "receivers",
    "gpu",
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="|".join(BENCHMARKS))
    names = parser.parse_args().names or BENCHMARKS
    if unknown := set(names) - set(BENCHMARKS):
        parser.error(f"there is no benchmark called {unknown.pop()}")
    table = csv.writer(sys.stdout, lineterminator="\n")
    table.writerow(["benchmark", "what", "measured", "target", "met", "detail"])
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            for result in importlib.import_module(f"{__package__}.{name}").run(Path(folder)):
                table.writerow([name, *result.cells()])
                sys.stdout.flush()


if __name__ == "__main__":
    main()
