"""The paper's metrics, from a table of predictions."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from cwtloc.locating.evaluation.predictions import NAMES, class_names, finest_name, hits

PERCENTILES = (75, 90, 95)
CALIBRATION_BINS = 10
SURE = 0.8


def headline_scores(table: pd.DataFrame) -> dict[str, float]:
    """The accuracies and the mean error, where they apply."""
    metrics = {f"{name}_accuracy": hits(table, name).mean() for name in NAMES if f"true_{name}" in table}
    metrics |= {"mean_error_m": table["error_m"].mean()} if "error_m" in table else {}
    return {name: float(value) for name, value in metrics.items() if pd.notna(value)}


def score(table: pd.DataFrame, counts: bool = False) -> dict[str, float]:
    """Every metric that applies. Shares run from 0 to 1; errors are planar, over all scans.

    Args:
        counts: Begin with `n_test` and `n_unknown`.
    """
    metrics = headline_scores(table)
    wrong_point, right_room = 1 - hits(table, "point"), hits(table, "room")
    metrics["same_room_error_rate"] = (wrong_point * right_room).mean()
    metrics["other_room_error_rate"] = (wrong_point * (1 - right_room)).mean()
    if (name := finest_name(table)) is not None:
        classes = per_class(table, name).query("scans > 0")
        metrics["macro_precision"] = classes["precision"].fillna(0).mean()
        metrics["macro_recall"] = classes["recall"].mean()
    if "true_room" in table:
        rooms = classes if name == "room" else per_class(table, "room")
        metrics["mean_room_accuracy"] = rooms["recall"].mean()
    if name is not None and "confidence" in table:
        metrics["calibration_error"] = _calibration_error(table["confidence"], hits(table, name))
    if "unsurveyed" in table and "confidence" in table:
        unsurveyed = table["unsurveyed"].eq(True)
        sure = (table["confidence"] >= SURE) & (table.get("status", "ok") == "ok")
        metrics["surveyed_room_accuracy"] = right_room[~unsurveyed].mean()
        metrics["surveyed_sure_rate"] = (right_room * sure)[~unsurveyed].mean()
        metrics["unsurveyed_sure_rate"] = sure[unsurveyed].mean()
        metrics["unsurveyed_unknown_rate"] = (table.reindex(columns=["status"])["status"] == "unknown")[
            unsurveyed
        ].mean()
    if "error_m" in table:
        placed = table.dropna(subset="error_m")
        metrics["median_error_m"] = placed["error_m"].median()
        metrics |= {f"p{share}_error_m": placed["error_m"].quantile(share / 100) for share in PERCENTILES}
        metrics["no_coordinates_rate"] = table["error_m"].isna().mean() or np.nan
        metrics["unplaced_rate"] = placed["x"].isna().mean() or np.nan
    if "error_m" in table and "radius_m" in table:
        metrics["radius_coverage"] = (placed["error_m"] <= placed["radius_m"])[placed["radius_m"].notna()].mean()
        metrics["mean_radius_m"] = placed["radius_m"].mean()
    unknown = table["status"] == "unknown" if "status" in table else pd.Series([], dtype=bool)
    metrics["unknown_rate"] = unknown.mean()
    totals = {"n_test": len(table), "n_unknown": int(unknown.sum())} if counts else {}
    return totals | {name: float(value) for name, value in metrics.items() if pd.notna(value)}


def confusion_counts(table: pd.DataFrame, name: str) -> pd.DataFrame:
    """The confusion matrix's non-zero cells, as `true`, `predicted` and `scans`."""
    return class_names(table, name).groupby(["true", "predicted"]).size().reset_index(name="scans")


def per_class(table: pd.DataFrame, name: str) -> pd.DataFrame:
    """Each class's scans, precision and recall; NaN where it was never predicted or never true."""
    names = class_names(table, name)
    right = names["true"] == names["predicted"]
    classes = pd.DataFrame(
        {
            "scans": names["true"].value_counts(),
            "precision": right.groupby(names["predicted"]).mean(),
            "recall": right.groupby(names["true"]).mean(),
        }
    )
    return classes.fillna({"scans": 0}).astype({"scans": int}).sort_index().rename_axis(name).reset_index()


def most_confused(table: pd.DataFrame, limit: int = 10) -> list[dict[str, Any]]:
    """The commonest mistakes between rooms, with the share of the true room's scans in each."""
    if "true_room" not in table:
        return []
    counts = confusion_counts(table, "room")
    counts["share"] = counts["scans"] / counts.groupby("true")["scans"].transform("sum")
    return counts.query("true != predicted").nlargest(limit, "scans").to_dict("records")


def _calibration_error(confidence: pd.Series, right: pd.Series) -> float:
    """The mean gap between confidence and accuracy, over bins of confidence."""
    gaps = (confidence - right).dropna()
    bins = np.minimum(confidence[gaps.index] * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    return float(gaps.groupby(bins).sum().abs().sum() / len(gaps)) if len(gaps) else np.nan


def described(metrics: Mapping[str, Any], intervals: Mapping[str, tuple[float, float]] | None = None) -> dict[str, str]:
    """The main metrics in words, under their titles."""

    def text(name: str, form: str) -> str:
        interval = (intervals or {}).get(name)
        return form.format(metrics[name]) + (f" ({' to '.join(map(form.format, interval))})" if interval else "")

    shares = {"room_accuracy": "Room right", "mean_room_accuracy": "Mean over rooms"}
    shares |= {f"{name}_accuracy": f"{name.capitalize()} right" for name in NAMES}
    lines = {title: text(name, "{:.1%}") for name, title in shares.items() if name in metrics}
    if {"surveyed_room_accuracy", "unsurveyed_unknown_rate"} <= metrics.keys():
        lines["Surveyed rooms"] = f"{metrics['surveyed_room_accuracy']:.1%} right"
        lines["Other rooms"] = f"{metrics['unsurveyed_unknown_rate']:.1%} unknown"
    if "same_room_error_rate" in metrics:
        same, other = metrics["same_room_error_rate"], metrics["other_room_error_rate"]
        lines["Wrong point"] = f"{same:.1%} in the same room, {other:.1%} in another"
    if "mean_error_m" in metrics:
        tail = ", ".join(f"{share}% within {metrics[f'p{share}_error_m']:.2f} m" for share in PERCENTILES)
        lines["Error"] = f"mean {text('mean_error_m', '{:.2f} m')}, median {metrics['median_error_m']:.2f} m, {tail}"
    if "mean_error_m" in metrics and "no_coordinates_rate" in metrics:
        lines["No coordinates"] = f"{metrics['no_coordinates_rate']:.1%} of scans, which the error leaves out"
    if "unplaced_rate" in metrics:
        lines["No position"] = f"{metrics['unplaced_rate']:.1%} of answers, each scored as a blind guess"
    if "mean_radius_m" in metrics:
        lines["Radius"] = f"mean {metrics['mean_radius_m']:.2f} m, holds {metrics['radius_coverage']:.0%} of scans"
    return lines


def describe(metrics: Mapping[str, Any], intervals: Mapping[str, tuple[float, float]] | None = None) -> list[str]:
    """The same, as lines."""
    return [f"{title:<16}{text}" for title, text in described(metrics, intervals).items()]


def describe_ways(tables: Mapping[str, pd.DataFrame]) -> list[str]:
    """A small table that compares the same scans' predictions, by name."""
    percent = {f"{name}_accuracy": f"{name.capitalize()} right" for name in NAMES} | {"radius_coverage": "Radius holds"}
    scores = pd.DataFrame({name: score(table) for name, table in tables.items()}).T
    cells = {title: scores[name].map("{:.1%}".format) for name, title in percent.items() if name in scores}
    if "mean_error_m" in scores:
        cells["Mean error"] = scores["mean_error_m"].map("{:.2f} m".format)
    return pd.DataFrame(cells).rename(index=str.capitalize).to_string().splitlines()
