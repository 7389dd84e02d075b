"""Names for a run's method, its place in a study, and its folder."""

from typing import Any

from omegaconf import DictConfig, OmegaConf

from cwtloc.datasets.hard_cases import case_names
from cwtloc.errors import UserError
from cwtloc.research.config.settings import override_key, resolved
from cwtloc.research.runs.identity import CASE_KEYS, digest, is_method_key, method_settings
from cwtloc.research.runs.record import MethodFacts, StudyFacts, folder_words

_NAMED_GROUPS = ("model", "wavelet", "features", "augment")


def group_choices(hydra: Any, settings: dict[str, Any]) -> dict[str, str]:
    """The option taken in each config group that has a bearing on the run. `cnn/A_tuned` counts as `cnn`."""
    groups = (*CASE_KEYS, *_NAMED_GROUPS, "matcher", "training", "experiment", "study")
    choices = {group: hydra.runtime.choices.get(group) for group in groups}
    if not settings.get("model"):
        choices |= dict.fromkeys(("features", "training", "wavelet"))
    elif "wavelet" not in settings["features"]:
        choices["wavelet"] = None
    return {group: option.partition("/")[0] for group, option in choices.items() if option}


def method_name(hydra: Any, settings: dict[str, Any]) -> str:
    """The preset, or the chosen groups, with any other overrides of the method in brackets."""
    choices = group_choices(hydra, settings)
    preset = choices.get("experiment")
    base = preset or "-".join(choices[group] for group in _NAMED_GROUPS if group in choices) or "fused"
    changes = [override for key, override in _method_overrides(hydra).items() if preset or key not in _NAMED_GROUPS]
    return f"{base}[{','.join(sorted(changes))}]" if changes else base


def _overrides(hydra: Any) -> dict[str, str]:
    """The command's and the sweep's overrides, by their keys."""
    return {override_key(override): override.lstrip("+") for override in hydra.overrides.task}


def _shapes_method(key: str) -> bool:
    group = key.replace("/", ".").partition(".")[0]
    return group == "wavelet" or is_method_key(group)


def _method_overrides(hydra: Any) -> dict[str, str]:
    return {key: text for key, text in _overrides(hydra).items() if _shapes_method(key) and key != "experiment"}


def method_facts(hydra: Any, settings: dict[str, Any]) -> MethodFacts:
    """A name from the command stands alone. A preset's name is for the preset as it is, so overrides follow it."""
    name, title = method_name(hydra, settings), settings.get("name")
    if title is not None:
        title = " ".join(str(title).split()) + ("" if "name" in _overrides(hydra) else "".join(name.partition("[")[1:]))
    choices = group_choices(hydra, settings)
    return MethodFacts(name=name, choices=choices, settings=method_settings(settings), title=title or None)


def study_facts(hydra: Any, settings: dict[str, Any]) -> StudyFacts | None:
    study = settings.get("study") or {}
    if not study.get("baseline"):
        return None
    baseline = {key: str(value) for key, _, value in (each.partition("=") for each in study["baseline"].split())}
    values = {key: text.partition("=")[2].strip("'\"") for key, text in _overrides(hydra).items()}
    if missing := [key for key in baseline if key not in values]:
        raise UserError(f"study.baseline names {missing[0]}, which this sweep does not set: sweep it or drop it.")
    return StudyFacts(
        question=study.get("question") or "Which variant is best?",
        baseline=baseline,
        variant={key: values[key] for key in baseline},
        others={key: value for key, value in values.items() if key not in baseline and _shapes_method(key)},
    )


def run_folder(*, _root_: DictConfig) -> str:
    """The `${run_folder:}` resolver: readable, and different for every config."""
    settings, hydra = resolved(_root_), _root_.hydra
    choices = group_choices(hydra, settings)
    name = folder_words(method_name(hydra, settings))
    identity = digest([[settings.get(key) for key in (*CASE_KEYS, "wavelet")], method_settings(settings)])[:8]
    fold = f"-fold{settings['split']['fold']}" if "fold" in settings["split"] else ""
    return f"{choices.get('data')}-{choices.get('task')}-{name}{fold}-seed{settings['seed']}-{identity}"


def _hard_cases_except(kind: str) -> str:
    return ",".join(name for name in case_names() if name.partition("/")[0] != kind)


# At import, because a launcher's workers name their folders too.
OmegaConf.register_new_resolver("run_folder", run_folder, replace=True)
OmegaConf.register_new_resolver("hard_cases_except", _hard_cases_except, replace=True)
