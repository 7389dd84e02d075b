"""Where the classes and functions that stored configs name have moved to."""

from typing import Any

MOVED = {
    "cwtloc.survey.reading.files.read_train_and_test": "cwtloc.survey.readers.files.read_train_and_test",
    "cwtloc.training.logs.CsvLog": "cwtloc.runs.logs.CsvLog",
    "cwtloc.training.logs.WandbLog": "cwtloc.runs.logs.WandbLog",
    "cwtloc.training.method.Decoding": "cwtloc.fitting.method.Decoding",
    "cwtloc.training.method.Schedule": "cwtloc.training.schedule.Schedule",
}


def migrated(settings: Any) -> Any:
    """The settings, with every `_target_` at its present path."""
    if isinstance(settings, list):
        return [migrated(item) for item in settings]
    if not isinstance(settings, dict):
        return settings
    return {key: MOVED.get(value, value) if key == "_target_" else migrated(value) for key, value in settings.items()}
