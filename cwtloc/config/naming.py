"""Names for a run's method and folder."""

import re
from typing import Any

from omegaconf import DictConfig, OmegaConf

from cwtloc.config.settings import resolved
from cwtloc.runs.identity import CASE_KEYS, digest, is_method_key, method_settings

_NAMED_GROUPS = ("model", "wavelet", "features", "augment")


def group_choices(hydra: Any, settings: dict[str, Any]) -> dict[str, str]:
    """The option taken in each config group that has a bearing on the run."""
    groups = (*CASE_KEYS, *_NAMED_GROUPS, "matcher", "training", "experiment", "study")
    choices = {group: hydra.runtime.choices.get(group) for group in groups}
    if not settings.get("model"):
        choices |= dict.fromkeys(("features", "training", "wavelet"))
    elif "wavelet" not in settings["features"]:
        choices["wavelet"] = None
    return {group: option for group, option in choices.items() if option}


def method_name(hydra: Any, settings: dict[str, Any]) -> str:
    """The preset, or the chosen groups, with any other overrides of the method in brackets."""
    choices = group_choices(hydra, settings)
    preset = choices.get("experiment")
    base = preset or "-".join(choices[group] for group in _NAMED_GROUPS if group in choices) or "fused"
    changes = []
    for override in hydra.overrides.task:
        key = override.lstrip("+~").partition("=")[0]
        group = key.replace("/", ".").partition(".")[0]
        shapes_method = group == "wavelet" or (is_method_key(group) and group not in ("experiment", "study"))
        if shapes_method and (preset or key not in _NAMED_GROUPS):
            changes.append(override.lstrip("+"))
    return f"{base}[{','.join(sorted(changes))}]" if changes else base


def run_folder(*, _root_: DictConfig) -> str:
    """The `${run_folder:}` resolver: readable, and different for every config."""
    settings, hydra = resolved(_root_), _root_.hydra
    choices = group_choices(hydra, settings)
    name = re.sub(r"[^\w.]+", "-", method_name(hydra, settings)).strip("-")[:80]
    identity = digest([[settings.get(key) for key in (*CASE_KEYS, "wavelet")], method_settings(settings)])[:8]
    return f"{choices.get('data')}-{choices.get('task')}-{name}-seed{settings['seed']}-{identity}"


# At import, because a launcher's workers name their folders too.
OmegaConf.register_new_resolver("run_folder", run_folder, replace=True)
