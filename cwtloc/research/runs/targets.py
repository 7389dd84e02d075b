"""Where the classes and functions that stored configs name have moved to."""

from typing import Any

# A name that starts with a key now starts with its value.
MOVED = {
    "cwtloc.survey.reading.": "cwtloc.readers.",
    "cwtloc.survey.readers.": "cwtloc.readers.",
    **{
        f"cwtloc.survey.{name}.": f"cwtloc.datasets.{name}."
        for name in ("public", "simulated", "hard_cases", "upkeep_cases")
    },
    **{
        f"cwtloc.models.{name}": f"cwtloc.baselines.{name}"
        for name in ("NearestNeighbours", "ExtraTrees", "NeighbourVote")
    },
    "cwtloc.training.logs.": "cwtloc.research.runs.logs.",
    "cwtloc.runs.logs.": "cwtloc.research.runs.logs.",
    "cwtloc.training.method.Decoding": "cwtloc.locating.fitting.method.Decoding",
    "cwtloc.fitting.": "cwtloc.locating.fitting.",
    "cwtloc.training.method.Schedule": "cwtloc.training.schedule.Schedule",
}


def _moved(target: str) -> str:
    return next((new + target.removeprefix(old) for old, new in MOVED.items() if target.startswith(old)), target)


def migrated(settings: Any) -> Any:
    """The settings, with every `_target_` at its present path."""
    if isinstance(settings, list):
        return [migrated(item) for item in settings]
    if not isinstance(settings, dict):
        return settings
    return {key: _moved(value) if key == "_target_" else migrated(value) for key, value in settings.items()}
