"""The manual's tables of results, from experiments/results. Each function prints one."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from experiments.manual.markdown import table

RESULTS = Path(__file__).parent.with_name("results")
ERROR, RADIUS, FLOOR = "Mean error, m", "Radius holds, %", "Floor accuracy, %"
_SCORES = {"position": (ERROR, " m"), "point": ("Point accuracy, %", "%"), "room": ("Room accuracy, %", "%")}
LEADERS = ("matcher", "recommended", "knn_tuned", "trees_classifier", "trees_regressor", "A_tuned")


def _read(name: str) -> pd.DataFrame:
    """As text. Studies gain `Task` and `Score`, and `Survey` loses the task."""
    found = pd.read_csv(RESULTS / f"{name}.csv", dtype=str, keep_default_na=False).map(lambda cell: cell.lstrip("'"))
    if {"Survey", "Method"} <= set(found):
        found["Task"] = found["Survey"].str.extract(r"(\w+) task")
        found["Survey"] = found["Survey"].str.replace(r", \w+ task(, 5 folds)?", "", regex=True)
        found["Survey"] = found["Survey"].replace("library, month 1 to 25", "library_later")
        found["Score"] = [f"{row[_SCORES[row['Task']][0]]}{_SCORES[row['Task']][1]}" for _, row in found.iterrows()]
    return found


def _print(found: pd.DataFrame) -> None:
    table(found.columns, found.fillna("").to_numpy())


def whole(name: str, *columns: str, where: str = "") -> None:
    """Some columns of a file, for the rows that a pandas query picks."""
    found = _read(name)
    _print((found.query(where) if where else found)[list(columns or found)])


def by_method(name: str, methods: Mapping[str, str] | tuple[str, ...], value: str = "Score", where: str = "") -> None:
    """A row for each survey and a column for each method, under its own name or a title."""
    found, titles = _read(name), methods if isinstance(methods, Mapping) else {each: f"`{each}`" for each in methods}
    found["With radius"] = found["Score"] + ", " + found.get(RADIUS, "") + "%"
    found = found.query(where) if where else found
    _print(
        found.pivot(index="Survey", columns="Method", values=value)[list(titles)].rename(columns=titles).reset_index()
    )


def by_survey(name: str, methods: Mapping[str, str], value: str = "Score", where: str = "") -> None:
    """A row for each method and a column for each survey."""
    found = _read(name).query(where) if where else _read(name)
    found = found.pivot(index="Method", columns="Survey", values=value).loc[list(methods)].rename(index=methods)
    _print(found.reset_index())


def trust() -> None:
    found = _read("leaderboard").query("Method == 'matcher' and Task == 'position'")
    titles = {"Survey": "Survey", ERROR: ERROR, "On validation": "Its own estimate, m", RADIUS: RADIUS}
    _print(found[[*titles, FLOOR]].rename(columns=titles | {FLOOR: "Floor right, %"}))


def claims() -> None:
    found = _read("paper-claims")
    found["Claim"] += ": " + found["Network"]
    found["Settings"] = found["Training"].map({"paper's steps": "stated", "early stopping": "tuned"})
    found["Survey"] = found["Survey"].str.replace(r" task(, 5 folds)?", "s", regex=True)

    def verdicts(pairs: pd.DataFrame) -> str:
        counts = {
            word: [(pairs[key] == word).sum() for key in ("Verdict", "After Holm's correction")]
            for word in ("held", "reversed")
        }
        return "; ".join(f"**{word}** {n} of {len(pairs)} ({left})" for word, (n, left) in counts.items() if n) or "–"

    cells = found.query("Network != 'CNN and ANN' or Claim.str.startswith('CNN')").groupby(
        ["Claim", "Settings", "Survey"], sort=False
    )
    summary = cells.apply(verdicts).unstack(sort=False).reset_index()
    _print(summary.assign(Claim=summary["Claim"].str.removesuffix(": CNN and ANN")))


def benchmarks(*names: str) -> None:
    found = _read("benchmarks").query("benchmark in @names")
    found["target"] += found["met"].map({"NO": ", **missed**"}).fillna("")
    _print(found[["what", "measured", "target", "detail"]].rename(columns=str.capitalize))
