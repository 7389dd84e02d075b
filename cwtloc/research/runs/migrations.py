"""Reading the configs and records of earlier formats."""

from typing import Any

_DATASETS, _BASELINES = (
    ("public", "simulated", "hard_cases", "upkeep_cases"),
    ("NearestNeighbours", "ExtraTrees", "NeighbourVote"),
)
# A `_target_` that starts with a key now starts with its value.
MOVED = {
    "cwtloc.survey.reading.": "cwtloc.readers.",
    "cwtloc.survey.readers.": "cwtloc.readers.",
    **{f"cwtloc.survey.{name}.": f"cwtloc.datasets.{name}." for name in _DATASETS},
    **{f"cwtloc.models.{name}": f"cwtloc.baselines.{name}" for name in _BASELINES},
    "cwtloc.training.method.Decoding": "cwtloc.locating.fitting.method.Decoding",
    "cwtloc.fitting.": "cwtloc.locating.fitting.",
}
_BANK = {"voices": 10, "octaves": None, "padding": "reflect"}
_IMAGE = _BANK | {"scaling": "max", "max_width": 128}
# Before format 3, these were the defaults of settings that a stored config may lack.
_EARLIER_DEFAULTS: dict[str, dict[str, Any]] = {
    "cwtloc.wavelets.morse": {"beta": 20, "gamma": 3},
    "cwtloc.wavelets.morlet": {"real": False},
    "cwtloc.features.Scalogram": _IMAGE,
    "cwtloc.features.PaddedScalogram": _IMAGE,
    "cwtloc.features.PSD": _BANK | {"window": 4, "max_windows": 32},
    "cwtloc.features.PaddedFFT": {"scaling": "none"},
    "cwtloc.models.CNN": {"depth": 15, "width": 16},
}


def _with_each_object(value: Any, change: Any) -> Any:
    if isinstance(value, list):
        return [_with_each_object(item, change) for item in value]
    if not isinstance(value, dict):
        return value
    value = {key: _with_each_object(item, change) for key, item in value.items()}
    return change(value) if isinstance(value.get("_target_"), str) else value


def with_moved_targets(settings: Any) -> Any:
    def moved(own: dict[str, Any]) -> dict[str, Any]:
        target = own["_target_"]
        return own | {
            "_target_": next(
                (new + target.removeprefix(old) for old, new in MOVED.items() if target.startswith(old)), target
            )
        }

    return _with_each_object(settings, moved)


def migrated_settings(settings: dict[str, Any], format_version: int) -> dict[str, Any]:
    """Enough to compare a stored run and to score it again. How it was trained stays as it is written."""
    if format_version >= 3:
        return settings

    def current(own: dict[str, Any]) -> dict[str, Any] | None:
        if own["_target_"] == "cwtloc.augment.NoCopies":
            return None
        if own["_target_"].endswith(".Worthwhile"):
            return {key: value for key, value in own.items() if key != "_target_"}
        return own | {key: value for key, value in _EARLIER_DEFAULTS.get(own["_target_"], {}).items() if key not in own}

    return _with_each_object(with_moved_targets(settings), current)


def migrated_record(content: dict[str, Any]) -> dict[str, Any]:
    """It keeps its `format_version`, which still describes the folder's other files."""
    method = content["method"]
    return content | {"method": method | {"settings": migrated_settings(method["settings"], content["format_version"])}}


def was_capped(content: dict[str, Any]) -> bool:
    """Before format 3, no run noted that its early stopping had never come."""
    training = content["method"]["settings"].get("training") or {}
    return bool(training.get("patience")) and content["budget"]["steps"] >= training["max_steps"]
