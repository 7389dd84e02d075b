"""Names for a run's method, its place in a study, and its folder."""

from omegaconf import DictConfig, OmegaConf

from cwtloc.datasets.hard_cases import case_names
from cwtloc.errors import UserError
from cwtloc.research.config.compose import Config
from cwtloc.research.config.effect import reason_for
from cwtloc.research.runs.identity import CASE_KEYS, digest, is_method_key, method_settings
from cwtloc.research.runs.record import MethodFacts, StudyFacts, folder_words

_NAMED_GROUPS = ("model", "wavelet", "features", "augment")


def group_choices(config: Config) -> dict[str, str]:
    """The option taken in each config group that has a bearing on the run."""
    groups = (*CASE_KEYS, *_NAMED_GROUPS, "matcher", "training", "experiment", "study")
    return {group: config.choices[group] for group in groups if group in config.choices and group not in config.unused}


def _value(override: str) -> str:
    return "none" if override.startswith("~") else override.partition("=")[2].strip("'\"")


def _shapes_method(key: str) -> bool:
    group = key.replace("/", ".").partition(".")[0]
    return group == "wavelet" or is_method_key(group)


def _method_overrides(config: Config) -> dict[str, str]:
    """Those that shape the method and take effect, by their keys."""
    return {
        key: text
        for key, text in config.overrides.items()
        if _shapes_method(key) and not reason_for(key, config.unused)
    }


def method_name(config: Config) -> str:
    """The preset or the chosen groups, with any other overrides of the method in brackets.

    The default preset lends its name only while none of its parts is replaced.
    """
    choices, changes = group_choices(config), _method_overrides(config)
    replaces_part = any(group in config.overrides for group in _NAMED_GROUPS)
    if "experiment" in choices and ("experiment" in config.overrides or not replaces_part):
        base, told = choices["experiment"], ["experiment"]
    else:
        base, told = (
            "-".join(choices[group] for group in _NAMED_GROUPS if group in choices) or "fused",
            ["experiment", *_NAMED_GROUPS],
        )
    rest = sorted(text for key, text in changes.items() if key not in told)
    return f"{base}[{','.join(rest)}]" if rest else base


def method_facts(config: Config) -> MethodFacts:
    """A name from the command stands alone. A preset's name is for the preset as it is, so overrides follow it."""
    name, title = method_name(config), config.settings.get("name")
    if title is not None:
        title = " ".join(str(title).split()) + ("" if "name" in config.overrides else "".join(name.partition("[")[1:]))
    return MethodFacts(
        name=name,
        choices=group_choices(config),
        settings=method_settings(config.settings),
        title=title or None,
        factors={key: _value(text) for key, text in _method_overrides(config).items()},
    )


def study_facts(config: Config) -> StudyFacts | None:
    study = config.settings.get("study") or {}
    if not study.get("baseline"):
        return None
    baseline = {key: str(value) for key, _, value in (each.partition("=") for each in study["baseline"].split())}
    if missing := [key for key in baseline if key not in config.overrides]:
        raise UserError(f"study.baseline names {missing[0]}, which this sweep does not set: sweep it or drop it.")
    return StudyFacts(
        question=study.get("question") or "Which variant is best?",
        baseline=baseline,
        variant={key: _value(config.overrides[key]) for key in baseline},
        others={
            key: _value(text) for key, text in config.overrides.items() if key not in baseline and _shapes_method(key)
        },
    )


def run_folder(*, _root_: DictConfig) -> str:
    """The `${run_folder:}` resolver: readable, and different for every config."""
    config = Config.of(_root_, _root_.hydra)
    settings, name = config.settings, folder_words(method_name(config))
    identity = digest([[settings.get(key) for key in CASE_KEYS], method_settings(settings)])[:8]
    fold = f"-fold{settings['split']['fold']}" if "fold" in (settings.get("split") or {}) else ""
    return f"{config.choices.get('data')}-{config.choices.get('task')}-{name}{fold}-seed{settings['seed']}-{identity}"


def _hard_cases_except(kind: str) -> str:
    return ",".join(name for name in case_names() if name.partition("/")[0] != kind)


# At import, because a launcher's workers name their folders too.
OmegaConf.register_new_resolver("run_folder", run_folder, replace=True)
OmegaConf.register_new_resolver("hard_cases_except", _hard_cases_except, replace=True)
